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
