/// The name of a subject or a pipeline: segments of `A-Z a-z 0-9 _ - : @`, joined by dots.
package struct Name: Hashable, Comparable, Sendable, LosslessStringConvertible {
  package static let maxLength = 200

  /// How to write a name, for error messages.
  package static let syntax =
    "segments of A-Z a-z 0-9 _ - : @ joined by dots, at most \(maxLength) bytes"

  /// ASCII that needs no escape in JSON, in an event or in a log line.
  package let description: String

  package init?(_ text: String) {
    guard text.utf8.count <= Self.maxLength else { return nil }
    var segmentIsEmpty = true
    for byte in text.utf8 {
      let isDot = byte == UInt8(ascii: ".")
      guard isDot ? !segmentIsEmpty : Self.allowsInSegment(byte) else { return nil }
      segmentIsEmpty = isDot
    }
    guard !segmentIsEmpty else { return nil }
    description = text
  }

  /// A name for a log of Weir's own, which no client can write and no pattern matches.
  package init(privateNumber: UInt64) { description = "~\(privateNumber)" }

  package var isPrivate: Bool { description.utf8.first == UInt8(ascii: "~") }

  package static func allowsInSegment(_ byte: UInt8) -> Bool {
    switch byte {
    case UInt8(ascii: "_"), UInt8(ascii: "-"), UInt8(ascii: ":"), UInt8(ascii: "@"): true
    default: byte.isLetter || byte.isDigit
    }
  }

  package static func < (lhs: Self, rhs: Self) -> Bool { lhs.description < rhs.description }
}
