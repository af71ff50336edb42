package import Core

/// Something that a shared pipeline tells its subscribers between two values. It has a sequence, so
/// that it is seen once across reconnects, and no offset, so that it never counts as a value.
package enum Note: Hashable, Sendable {
  /// The error is a JSON object with a string `code`.
  case warning(error: [UInt8], suppressed: Int)
  case gap(missed: Int?, subject: Name?)
  case reset(reason: String)

  package var isWarning: Bool { if case .warning = self { true } else { false } }
}

/// A note in its log, at the offset of the value that follows it.
package struct PlacedNote: Hashable, Sendable {
  /// How many a log keeps.
  package static let capacity = 1024

  package let note: Note
  package let offset: Int
  package let sequence: UInt64

  package init(_ note: Note, offset: Int, sequence: UInt64) {
    (self.note, self.offset, self.sequence) = (note, offset, sequence)
  }
}
