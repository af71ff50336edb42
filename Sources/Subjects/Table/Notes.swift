import Log

/// The latest notes of a log, each at the offset of the value that follows it.
struct Notes {
  struct Entry {
    let note: Note
    let offset: Int
    let sequence: UInt64

    var isWarning: Bool { if case .warning = note { true } else { false } }
  }

  private static let capacity = 1024

  private var entries: [Entry] = []

  var lastSequence: UInt64 { entries.last?.sequence ?? 0 }

  func first(after sequence: UInt64) -> Entry? {
    lastSequence > sequence
      ? entries[(entries.lastIndex { $0.sequence <= sequence } ?? -1) + 1] : nil
  }

  /// A warning makes room first. A reader that misses an old gap or reset still gets a later one.
  mutating func append(_ entry: Entry) {
    entries.append(entry)
    guard entries.count > Self.capacity else { return }
    entries.remove(at: entries.firstIndex(where: \.isWarning) ?? 0)
  }
}
