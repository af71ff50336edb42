/// The name of a subject or a pipeline: segments of `A-Z a-z 0-9 _ - : @`, joined by dots.
package struct Name: Hashable, Comparable, Sendable, LosslessStringConvertible {
  package static let maxLength = 200

  /// How to write a name, for error messages.
  package static let syntax =
    "segments of A-Z a-z 0-9 _ - : @ joined by dots, at most \(maxLength) bytes"

  /// ASCII that needs no escape in JSON, in an event or in a log line.
  private static let groupPrefix = "~group."

  package let description: String

  package init?(_ text: String) {
    var text = text
    guard text.withUTF8({ Self.isValid($0.span) }) else { return nil }
    description = text
  }

  package init?(_ bytes: Span<UInt8>) {
    guard Self.isValid(bytes) else { return nil }
    description = bytes.withUnsafeBufferPointer { String(utf8: $0) }
  }

  /// Makes a private name, for one of Weir's internal logs. No client can write such a name, and no
  /// pattern matches it.
  package init(privateNumber: UInt64) { description = "~\(privateNumber)" }

  /// The private name of the log of the values that a pipeline's run has skipped.
  package init(failuresOf pipeline: Name) { description = "~failures.\(pipeline)" }

  /// The private name under which a group holds values and has a lease. A pipeline does both under its own.
  package init(ofGroup group: Name) { description = Self.groupPrefix + group.description }

  /// The group that it stands for, if it was made by `init(ofGroup:)`.
  package var group: Name? {
    description.hasPrefix(Self.groupPrefix)
      ? Name(String(description.dropFirst(Self.groupPrefix.count))) : nil
  }

  private init(privateText: String) { description = privateText }

  /// Reads a name from storage, where it may be a private one.
  package static func stored(_ text: String) -> Self? {
    guard text.first == "~" else { return Self(text) }
    let isSafe = text.utf8.dropFirst().allSatisfy {
      allowsInSegment($0) || $0 == UInt8(ascii: ".") || $0 == UInt8(ascii: "~")
    }
    return isSafe ? Self(privateText: text) : nil
  }

  /// Whether it names one of Weir's internal logs.
  package var isPrivate: Bool { description.utf8.first == UInt8(ascii: "~") }

  /// Whether it was made by `init(privateNumber:)`.
  package var isNumbered: Bool { isPrivate && description.utf8.dropFirst().first?.isDigit == true }

  /// Whether the name contains `text`, ignoring case. `text` must be in lower case.
  package func contains(lowercase text: String) -> Bool {
    var name = description
    var text = text
    return name.withUTF8 { name in
      text.withUTF8 { text in
        name.indices.contains { start in
          name[start...].starts(with: text) { ($0.isLetter ? $0 | 0x20 : $0) == $1 }
        }
      }
    }
  }

  /// Writes any bytes with only what a segment may hold. Different bytes give different results.
  package static func segment(escaping bytes: [UInt8]) -> [UInt8] {
    var segment: [UInt8] = []
    for byte in bytes {
      if byte != UInt8(ascii: ":"), allowsInSegment(byte) {
        segment.append(byte)
      } else {
        segment.append(ascii: ":")
        segment.append(number: UInt64(byte), radix: 16, width: 2)
      }
    }
    return segment
  }

  package static func allowsInSegment(_ byte: UInt8) -> Bool {
    if byte.isLetter || byte.isDigit { return true }
    return byte == UInt8(ascii: "_") || byte == UInt8(ascii: "-") || byte == UInt8(ascii: ":")
      || byte == UInt8(ascii: "@")
  }

  private static func isValid(_ bytes: Span<UInt8>) -> Bool {
    guard bytes.count <= maxLength else { return false }
    var segmentIsEmpty = true
    for index in bytes.indices {
      let isDot = bytes[index] == UInt8(ascii: ".")
      guard isDot ? !segmentIsEmpty : allowsInSegment(bytes[index]) else { return false }
      segmentIsEmpty = isDot
    }
    return !segmentIsEmpty
  }

  package static func < (lhs: Self, rhs: Self) -> Bool { lhs.description < rhs.description }
}
