/// A number of up to eight digits in base 36, stored as its text. Every event id starts with such
/// digits, and copying them is faster than formatting them each time.
package struct DigitWord: Hashable, Sendable {
  /// The first digit is in the lowest byte.
  private let text: UInt64

  /// Keeps the last `width` digits.
  package init(_ number: UInt64, width: Int) {
    var digits: [UInt8] = []
    digits.append(number: number, radix: 36, width: width)
    text = digits.suffix(width).reversed().reduce(0) { $0 << 8 | UInt64($1) }
  }

  package var number: UInt64 {
    withUnsafeBytes(of: text.littleEndian) { UInt64(idField: $0.prefix { $0 != 0 }) ?? 0 }
  }

  /// `width` must be the one that it was made with.
  @inline(__always)
  package func write(width: Int, to writer: inout ByteWriter) {
    withUnsafeBytes(of: text.littleEndian) { bytes in
      writer.claim(width).copyMemory(from: UnsafeRawBufferPointer(rebasing: bytes[..<width]))
    }
  }
}
