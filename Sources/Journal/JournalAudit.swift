package import Core

/// A place in a journal, with a digest of all that leads up to it.
package struct JournalMark: Equatable {
  package static let start = Self(number: 0, digest: 0)

  package let number: UInt64
  package let digest: UInt64

  package init(number: UInt64, digest: UInt64) {
    self.number = number
    self.digest = digest
  }

  /// The entry as it is stored.
  package func stamp(_ entry: [UInt8]) -> [UInt8] { Packer.pack(number, digest, Blob(entry)) }

  fileprivate func followed(by stored: [UInt8]) -> Self {
    var checksum = Checksum()
    checksum.add(digest)
    checksum.add(words: stored)
    return Self(number: number + 1, digest: checksum.value)
  }
}

/// Finds out whether a copy of a journal is the one that its writers have read.
///
/// Each entry is stamped with the mark that its writer had come to. An entry of the backlog is held
/// until a later one's stamp confirms it, so a wrong copy is found before anything comes of it.
package struct JournalAudit {
  /// What is wrong with an entry.
  package enum Finding: Equatable {
    /// This copy is wrong, or the writer of the entry at that mark was. Other copies can tell which.
    case contradiction(JournalMark)
    /// A node that is running has read something else than this one.
    case disagreement
  }

  /// The most that a stamp adds to an entry.
  package static let stampSize = 32
  private static let memory = 1024

  /// Of the latest entries that have been passed on, and then of those that are held.
  private var marks = Deque<JournalMark>()
  private var held = Deque<(body: [UInt8], time: Timestamp)>()
  private var backlogEnd: UInt64 = 0
  private var trustedEnd: UInt64 = 0

  package init(after mark: JournalMark) { marks.append(mark) }

  /// Of the last entry that has been passed on.
  package var mark: JournalMark { marks[markIndex] }
  /// Whether it has read that entry itself, rather than a snapshot.
  package var knowsLastEntry: Bool { markIndex > 0 }

  private var markIndex: Int { marks.count - held.count - 1 }

  package func isLastEntry(_ stored: [UInt8]) -> Bool {
    knowsLastEntry && marks[markIndex - 1].followed(by: stored) == mark
  }

  /// Drops what is held. The entries after `mark` now come from a copy that has this many so far.
  package mutating func beginCopy(endingAt end: UInt64) {
    marks = marks[...markIndex].reduce(into: Deque()) { $0.append($1) }
    held = Deque()
    backlogEnd = end
    trustedEnd = 0
  }

  /// Takes the copy's next entry, unless there is a finding.
  package mutating func take(_ stored: [UInt8], at time: Timestamp, onTrust: Bool = false) throws
    -> Finding?
  {
    var unpacker = Unpacker(stored)
    let stamp = JournalMark(number: try unpacker.number(), digest: try unpacker.number())
    let body = try unpacker.take(Blob.self).bytes
    let own = marks[marks.count - 1].followed(by: stored)
    if own.number > backlogEnd {
      if contradicts(stamp) { return .disagreement }
    } else if !onTrust, stamp.number > mark.number {
      if contradicts(stamp) { return .contradiction(own) }
      trustedEnd = max(trustedEnd, stamp.number)
    }
    // Nothing can confirm the last entries yet.
    if own.number >= backlogEnd || onTrust { trustedEnd = own.number }
    marks.append(own)
    held.append((body, time))
    return nil
  }

  /// Passes on an entry that is trusted, and moves `mark` to it.
  package mutating func next() -> (body: [UInt8], time: Timestamp)? {
    guard mark.number < trustedEnd else { return nil }
    if markIndex >= Self.memory { marks.removeFirst(1) }
    return held.popFirst()
  }

  private func contradicts(_ stamp: JournalMark) -> Bool {
    guard stamp.number >= marks[0].number else { return false }
    let index = stamp.number - marks[0].number
    return index >= marks.count || marks[Int(index)] != stamp
  }
}
