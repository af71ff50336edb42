/// Numbered parts of a stage's state that are stored apart, so that saving costs only as much as
/// has changed. A `groupBy` has one part for each group.
package final class PartSet {
  /// Tells it from the run's other shelves. It has none until it is first saved.
  private var number = 0
  /// The parts that have changed, come or gone since then.
  private var changed: Set<Int> = []

  package init() {}

  package func markChanged(_ part: Int) { if number != 0 { changed.insert(part) } }

  /// Saves or restores each of `parts` with `transfer`. A part that `mayStillChange` when it is saved
  /// may change without being touched, and so is saved again the next time.
  package func transfer<Part>(
    _ parts: [Int: Part], _ archive: Archive, in context: Context,
    mayStillChange: (Int) -> Bool, _ transfer: (Int) -> Void
  ) {
    // A shelf within a part is saved whole with it, since it has changed if that has.
    guard !archive.isInPart else {
      var numbers = parts.keys.sorted()
      archive.transfer(&numbers)
      return numbers.forEach(transfer)
    }
    if number == 0, !archive.isRestoring {
      number = context.run.nextPartSetNumber()
      changed = Set(parts.keys)
    }
    var count = parts.count
    archive.transfer(&number)
    archive.transfer(&count)
    archive.partSets.insert(number)
    archive.isInPart = true
    defer { archive.isInPart = false }
    if archive.isRestoring {
      restore(count: count, archive, transfer)
    } else {
      let saved = (archive.savesAllParts ? Set(parts.keys) : changed).map { part in
        (part, parts[part].map { _ in archive.saveSection { transfer(part) }.encoded() })
      }
      archive.parts[number] = Dictionary(uniqueKeysWithValues: saved)
      guard !archive.savesAllParts else { return }
      changed = changed.filter { parts[$0] != nil && mayStillChange($0) }
    }
  }

  private func restore(count: Int, _ archive: Archive, _ transfer: (Int) -> Void) {
    let stored = archive.parts[number] ?? [:]
    archive.require(stored.count == count && stored.values.allSatisfy { $0 != nil })
    for (part, bytes) in stored.sorted(by: { $0.key < $1.key }) {
      archive.restore(from: bytes?[...] ?? []) { transfer(part) }
    }
    changed = Set(stored.keys)
  }
}
