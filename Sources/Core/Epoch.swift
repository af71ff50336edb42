/// Identifies one run of a server. In a cluster, each start of a node begins another for all.
/// It lets a server recognise an event id that another run gave out.
///
/// An event id is a one-letter tag, the epoch, and then numbers in base 36, each after a `-`.
package struct Epoch: Hashable, Sendable {
  fileprivate static let width = 8
  fileprivate let digits: DigitWord

  /// Keeps the 41 bits that fit eight digits of base 36.
  package init(bits: UInt64) { digits = DigitWord(bits & (1 << 41 - 1), width: Self.width) }

  package static func random() -> Self { Self(bits: .random(in: 0 ... .max)) }

  package var value: UInt64 { digits.number }

  /// Appends the start of an event id.
  package func write(tag: Unicode.Scalar, to text: inout [UInt8]) {
    text.append(atMost: 1 + Self.width) { $0.write(self, tag: tag) }
  }

  /// Splits an event id into its epoch and its fields, or returns `nil` if it is malformed or has
  /// another tag. Each field is at most `maxIDField`, so arithmetic on it cannot overflow.
  package static func read(_ text: String, tag: Unicode.Scalar) -> (Epoch, [UInt64])? {
    guard text.utf8.first == UInt8(ascii: tag) else { return nil }
    let parts = text.utf8.dropFirst().split(
      separator: UInt8(ascii: "-"), omittingEmptySubsequences: false)
    let numbers = parts.compactMap { UInt64(idField: $0) }
    guard numbers.count == parts.count, parts[0].count == width, numbers[0] < 1 << 41 else {
      return nil
    }
    return (Epoch(bits: numbers[0]), Array(numbers.dropFirst()))
  }
}

extension UInt64 {
  /// The largest number in an event id.
  package static let maxIDField: UInt64 = 1 << 61

  /// Reads one field of an event id: base 36, in lower case.
  package init?(idField text: some Collection<UInt8>) {
    guard text.allSatisfy({ $0.isDigit || ($0.isLetter && $0 == $0.lowercased) }),
      let number = UInt64(String(utf8: text), radix: 36), number <= .maxIDField
    else { return nil }
    self = number
  }
}

extension [UInt8] {
  /// Appends a `-` and one field of an event id.
  package mutating func append(idField: UInt64) {
    append(atMost: 1 + ByteWriter.maxNumberLength) { $0.write(idField: idField) }
  }
}

extension ByteWriter {
  /// Writes a `-` and one field of an event id. There must be room for the longest field, even if
  /// this one is short, because a field that fits 32 bits is stored as a whole word.
  @inlinable @inline(__always)
  package mutating func write(idField: UInt64) {
    guard idField < 1 << 32 else {
      write(UInt8(ascii: "-"))
      return write(number: idField, radix: 36)
    }
    var rest = UInt32(truncatingIfNeeded: idField)
    var word: UInt64 = 0
    var length = 1
    repeat {
      let digit = UInt64(rest % 36)
      word = word << 8 | digit &+ UInt64(digit < 10 ? UInt8(ascii: "0") : UInt8(ascii: "a") - 10)
      rest /= 36
      length &+= 1
    } while rest > 0
    write(length, bytesOf: word << 8 | UInt64(UInt8(ascii: "-")))
  }

  @inline(__always)
  mutating func write(_ epoch: Epoch, tag: Unicode.Scalar) {
    write(UInt8(ascii: tag))
    epoch.digits.write(width: Epoch.width, to: &self)
  }
}
