import Core

/// Reads, a byte at a time, an integer or a short decimal that can be stored without its text.
struct PlainNumber {
  private var isNegative = false
  private var magnitude: UInt64 = 0
  private var count = 0
  /// How many digits came before the point, or 0 if there is none.
  private var point = 0

  /// Returns false for a byte that is no part of such a number.
  @inline(__always)
  mutating func take(_ byte: UInt8) -> Bool {
    // Nineteen digits always fit in 64 bits without a sign.
    if byte.isDigit, count < 19 {
      magnitude = magnitude &* 10 &+ UInt64(byte &- UInt8(ascii: "0"))
      count &+= 1
    } else if byte == UInt8(ascii: ".") {
      point = count
    } else if byte == UInt8(ascii: "-") {
      isNegative = true
    } else {
      return false
    }
    return true
  }

  /// Nil for too many digits or a negative zero, which would not print the same.
  @inline(__always)
  var storage: JSON.Number.Storage? {
    let scale = point > 0 ? count - point : 0
    let limit = scale > 0 ? 1 << 53 : (isNegative ? Int.min : .max).magnitude
    guard magnitude <= limit, magnitude > 0 || !isNegative else { return nil }
    let digits = Int(truncatingIfNeeded: isNegative ? 0 &- magnitude : magnitude)
    return scale > 0 ? .decimal(digits: digits, scale: UInt8(scale)) : .integer(digits)
  }
}
