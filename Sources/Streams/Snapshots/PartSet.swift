/// A collection in a stage's state whose elements are stored as separate, numbered parts, so that a
/// save costs only as much as has changed. A `groupBy` has one part for each group.
package final class PartSet {
  /// Identifies the set within its run. It is 0 until the first save.
  private var number = 0
  /// The parts that have been added, changed or removed since the last save.
  private var changed: Set<Int> = []

  package init() {}

  /// Call it whenever a part is added, changed or removed.
  package func markChanged(_ part: Int) { if number != 0 { changed.insert(part) } }

  /// Saves or restores each part by calling `transfer` with its number.
  ///
  /// `mayStillChange` says whether a part could change with no further call of `markChanged`. Such
  /// a part is saved again the next time.
  package func transfer<Part>(
    _ parts: [Int: Part], _ archive: Archive, in context: Context,
    mayStillChange: (Int) -> Bool, _ transfer: (Int) -> Void
  ) {
    // A set nested within a part is saved inline, since any change to it changes that part too.
    guard !archive.parts.isWithinPart else {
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
    archive.parts.setNumbers.insert(number)
    archive.parts.isWithinPart = true
    defer { archive.parts.isWithinPart = false }
    if archive.isRestoring {
      restore(count: count, archive, transfer)
    } else {
      let saved = (archive.parts.savesAll ? Set(parts.keys) : changed).map { part in
        (part, parts[part].map { _ in archive.saveSection { transfer(part) }.encoded() })
      }
      archive.parts.contents[number] = Dictionary(uniqueKeysWithValues: saved)
      guard !archive.parts.savesAll else { return }
      changed = changed.filter { parts[$0] != nil && mayStillChange($0) }
    }
  }

  private func restore(count: Int, _ archive: Archive, _ transfer: (Int) -> Void) {
    let stored = archive.parts.contents[number] ?? [:]
    archive.require(stored.count == count && stored.values.allSatisfy { $0 != nil })
    for (part, bytes) in stored.sorted(by: { $0.key < $1.key }) {
      archive.restore(from: bytes?[...] ?? []) { transfer(part) }
    }
    changed = Set(stored.keys)
  }
}

/// What an `Archive` holds of a run's part sets, apart from the root.
struct ArchivedParts {
  var contents = Snapshot.Parts()
  /// Whether every part is saved, rather than only those that have changed.
  var savesAll = false
  /// The sets that have been transferred. One that a later save lacks has been dropped.
  var setNumbers: Set<Int> = []
  /// True while the contents of a part are being transferred.
  var isWithinPart = false
}
