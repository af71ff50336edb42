/// Saves the elements of a collection as separate, numbered parts, so that a save costs only as much
/// as has changed. A `groupBy` has one part for each group.
///
/// A part may contain further sets. Their parts are visited only when it is saved, so whoever changes
/// one of them must mark the enclosing part too. `FanIn` does that for all that is within its inputs.
///
/// A new part must have a higher number than all before it. The stored parts are deleted when the
/// set is released.
package final class PartSet {
  /// Refers to one part of a set.
  struct Part {
    let set: PartSet
    let number: Int

    func markChanged() { set.markChanged(number) }
  }

  /// Remembers that one part has been marked since the last save. Keep it with what the part holds.
  package struct Memo {
    fileprivate var saveCount = -1

    package init() {}
  }

  /// Until a set has had more parts than this, they are saved within the section that contains it.
  /// Most sets are that small, and a stored part costs much more than its bytes.
  static let maxInlineCount = 2

  /// Set once the parts are stored separately.
  private var registration: PartRegistry.Registration?
  /// The parts that have been added, changed or removed since the last save.
  private var changed: Set<Int> = []
  /// The last part that was added to `changed`. Changes come in runs, so this saves most hashing.
  private var lastChanged: Int?
  private var saveCount = 0
  /// No part with a higher number has been stored.
  private var highestStored = -1
  /// Only the parts that contain large values have an entry.
  private var largeValues: [Int: LargeValues] = [:]

  package init() {}

  /// Call it whenever a part is added, changed or removed.
  package func markChanged(_ part: Int) {
    guard registration != nil, part != lastChanged else { return }
    changed.insert(part)
    lastChanged = part
  }

  /// The same without hashing, for a part that changes many times between two saves.
  package func markChanged(_ part: Int, memo: inout Memo) {
    guard memo.saveCount != saveCount else { return }
    memo.saveCount = saveCount
    markChanged(part)
  }

  /// Saves or restores parts by calling `transfer` with the number of each. They are restored in the
  /// order of their numbers.
  ///
  /// - Parameter parts: The numbers of all the parts that there are. Its `count` and `contains` must
  ///   take constant time.
  package func transfer(
    _ parts: some Collection<Int>, _ archive: Archive, _ transfer: (Int) -> Void
  ) {
    if archive.isRestoring { return Self.restore(from: archive, transfer) }
    guard let registry = archive.registry, registration != nil || parts.count > Self.maxInlineCount
    else { return Self.saveInline(parts.sorted(), to: archive, transfer) }
    if registration == nil { changed = Set(parts) }
    let registration = registration ?? registry.register()
    self.registration = registration
    _ = archive.exchange(true)
    _ = archive.exchange(UInt64(registration.number))
    _ = archive.exchange(UInt64(parts.count))
    // A set that is in a stage's fields and in its record has no changes left the second time.
    guard archive.parts[registration.number] == nil else { return }
    archive.parts[registration.number] = saveChanges(among: parts, to: archive, transfer)
  }

  /// Saves parts within the current section, in the form that `restore` reads.
  static func saveInline(_ parts: some Collection<Int>, to archive: Archive, _ save: (Int) -> Void)
  {
    _ = archive.exchange(false)
    _ = archive.exchange(count: parts.count)
    for part in parts { _ = archive.exchange(UInt64(part)) }
    parts.forEach(save)
  }

  private func saveChanges(
    among parts: some Collection<Int>, to archive: Archive, _ save: (Int) -> Void
  ) -> [Int: [UInt8]?] {
    let highestBefore = highestStored
    var saved = [Int: [UInt8]?](minimumCapacity: changed.count)
    for part in changed {
      var values = largeValues.removeValue(forKey: part) ?? LargeValues()
      if parts.contains(part) {
        saved[part] = archive.saveSection(largeValues: &values) { save(part) }
        if !values.isEmpty { largeValues[part] = values }
        highestStored = max(highestStored, part)
      } else if part <= highestBefore {
        saved.updateValue(nil, forKey: part)
      }
    }
    saveCount += 1
    changed = []
    lastChanged = nil
    return saved
  }

  private static func restore(from archive: Archive, _ restore: (Int) -> Void) {
    // Version 1 stored the parts of the outermost sets separately, and no others.
    guard archive.version >= 2 ? archive.exchange(false) : !archive.isRestoringPart else {
      var numbers: [Int] = []
      archive.transfer(&numbers)
      return numbers.forEach(restore)
    }
    var set = 0
    var count = 0
    archive.transfer(&set)
    archive.transfer(&count)
    let numbers = archive.parts[set]?.keys.sorted() ?? []
    archive.require(numbers.count == count)
    for part in numbers { archive.restore(part: part, ofSet: set) { restore(part) } }
  }
}
