/// The large values that one section of a snapshot refers to.
///
/// Each is stored once, as the only part of a set of its own, and stays for as long as each save of
/// the section still contains it. So a stage that holds a large value, as `flatMap` does while it
/// plays an array, does not write it again when something beside it changes.
struct LargeValues {
  /// A smaller value takes less than a page of the store, which is written whole in any case.
  static let minSize = 4096

  private struct Entry {
    let value: Payload
    let registration: PartRegistry.Registration
  }

  private var entries: [Entry] = []
  /// During a save, the entries of the one before that it has not come to yet.
  private var earlier: [Entry] = []

  var isEmpty: Bool { entries.isEmpty }

  mutating func beginSave() { swap(&entries, &earlier) }

  /// Drops the values that the section no longer contains.
  mutating func endSave() { earlier = [] }

  /// Returns the number of the set that has this value, or `nil` if it has yet to be stored.
  mutating func keep(_ value: Payload) -> Int? {
    if let index = earlier.firstIndex(where: { $0.value.isIdentical(to: value) }) {
      entries.append(earlier.remove(at: index))
    }
    return entries.last { $0.value.isIdentical(to: value) }?.registration.number
  }

  mutating func add(_ value: Payload, storedUnder registration: PartRegistry.Registration) {
    entries.append(Entry(value: value, registration: registration))
  }
}
