import Core
import Subjects

/// Where a run's source stands. Its text is stored in snapshots.
struct SourcePlace: LosslessStringConvertible {
  var bookmark: Bookmark
  /// After an edit has joined several sources into this one, it goes on from the earliest. These are
  /// the sequences up to which the others had read.
  var alreadyRead: [NamePattern: UInt64] = [:]

  init(_ bookmark: Bookmark, alreadyRead: [NamePattern: UInt64] = [:]) {
    self.bookmark = bookmark
    self.alreadyRead = alreadyRead
  }

  init?(_ text: String) {
    let words = text.split(separator: " ")
    guard let bookmark = words.first.flatMap({ Bookmark(String($0)) }) else { return nil }
    self.bookmark = bookmark
    for word in words.dropFirst() {
      let parts = word.split(separator: "=").map(String.init)
      guard parts.count == 2, let pattern = NamePattern(parts[0]), let sequence = UInt64(parts[1])
      else { return nil }
      alreadyRead[pattern] = sequence
    }
  }

  /// The place of a source that takes over from others, whose patterns overlap its own. It is just
  /// before the first value that one of them had not read. `nil` if there are no others.
  init?(succeeding former: [(pattern: NamePattern, bookmark: Bookmark)], by readers: ReaderFactory)
  {
    let passed = former.map { readers.sequenceBeforeUnread(of: $0.pattern, after: $0.bookmark) }
    guard let earliest = passed.indices.min(by: { passed[$0] < passed[$1] }) else { return nil }
    bookmark = readers.bookmark(former[earliest].bookmark, passing: passed[earliest])
    for (place, sequence) in zip(former, passed) where sequence > passed[earliest] {
      alreadyRead[place.pattern] = sequence
    }
  }

  var description: String {
    ([bookmark.description] + alreadyRead.map { "\($0)=\($1)" }.sorted()).joined(separator: " ")
  }
}
