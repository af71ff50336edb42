import Core

/// Stands for one value of one group, on every attempt. To a client it is 32 hex digits.
package struct DeliveryID: Hashable, Sendable, LosslessStringConvertible {
  package static let length = 32
  private static let digits = Array("0123456789abcdef".utf8)
  /// By byte. It is 255 for one that is no digit.
  private static let digitValues = (0...255).map { UInt8(digits.firstIndex(of: $0) ?? 255) }

  package let high, low: UInt64

  package init(high: UInt64, low: UInt64) {
    self.high = high
    self.low = low
  }

  package init?(_ text: String) {
    let bytes = Array(text.utf8)
    self.init(hex: bytes.span)
  }

  /// The digits of an id are random, so it looks each up where a test of its range would often be mispredicted.
  package init?(hex text: Span<UInt8>) {
    guard text.count == Self.length else { return nil }
    let values = Self.digitValues.span
    var halves: (high: UInt64, low: UInt64) = (0, 0)
    var allBits: UInt8 = 0
    for index in 0..<Self.length / 2 {
      let (first, second) = (values[Int(text[index])], values[Int(text[index + Self.length / 2])])
      allBits |= first | second
      halves.high = halves.high << 4 | UInt64(first)
      halves.low = halves.low << 4 | UInt64(second)
    }
    guard allBits < 16 else { return nil }
    self.init(high: halves.high, low: halves.low)
  }

  package var description: String {
    var text: [UInt8] = []
    text.append(atMost: Self.length) { write(to: &$0) }
    return String(utf8: text)
  }

  func write(to writer: inout ByteWriter) {
    let digits = Self.digits.span
    for shift in stride(from: 60, through: 0, by: -4) {
      writer.write(digits[Int(high &>> UInt64(shift) & 15)])
    }
    for shift in stride(from: 60, through: 0, by: -4) {
      writer.write(digits[Int(low &>> UInt64(shift) & 15)])
    }
  }
}
