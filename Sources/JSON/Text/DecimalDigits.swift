import Core

/// A number as `±0.digits × 10^point`, with no zero before the digits.
struct DecimalDigits {
  /// -1, 0 or 1.
  let sign: Int
  let digits: ArraySlice<UInt8>
  let point: Int

  /// Reads a JSON number. Trailing zeros are dropped from the digits, unless `keepingZeros` is set.
  init(_ text: some Collection<UInt8>, keepingZeros: Bool = false) {
    let minus = UInt8(ascii: "-")
    let zero = UInt8(ascii: "0")
    let mantissa = text.prefix { $0.lowercased != UInt8(ascii: "e") }
    let exponentText = text[mantissa.endIndex...]
    let exponent = Int(digits: exponentText.drop { !$0.isDigit }) ?? 0
    let fraction = mantissa.drop { $0 != UInt8(ascii: ".") }.dropFirst()
    var digits = mantissa.filter(\.isDigit).drop { $0 == zero }
    sign = digits.isEmpty ? 0 : text.first == minus ? -1 : 1
    if keepingZeros, digits.isEmpty { digits = [zero] }
    point = (digits.count - fraction.count)
      .saturatingAdding(exponentText.contains(minus) ? -exponent : exponent)
    while !keepingZeros, digits.last == zero { digits.removeLast() }
    self.digits = digits
  }

  func order(against other: Self) -> Order {
    guard sign == other.sign, sign != 0 else { return Order(sign, other.sign) }
    let (left, right) = sign > 0 ? (self, other) : (other, self)
    if left.point != right.point { return Order(left.point, right.point) }
    if left.digits == right.digits { return .same }
    return left.digits.lexicographicallyPrecedes(right.digits) ? .ascending : .descending
  }

  /// Writes the magnitude in scientific notation.
  func write(exponentMark: Unicode.Scalar, exponentWidth: Int, to text: inout [UInt8]) {
    write(wholeDigits: 1, to: &text)
    text.append(UInt8(ascii: exponentMark))
    text.append(ascii: point > 0 ? "+" : "-")
    text.append(number: UInt64(point.saturatingAdding(-1).magnitude), width: exponentWidth)
  }

  /// Writes the magnitude in plain notation. `point` must be small, since zeros fill the gap.
  func writeWithoutExponent(to text: inout [UInt8]) {
    let zero = UInt8(ascii: "0")
    if point <= 0 {
      text.append(ascii: "0.")
      text += repeatElement(zero, count: -point)
      text += digits
    } else {
      write(wholeDigits: point, to: &text)
      text += repeatElement(zero, count: max(0, point - digits.count))
    }
  }

  private func write(wholeDigits count: Int, to text: inout [UInt8]) {
    text += digits.prefix(count)
    guard digits.count > count else { return }
    text.append(ascii: ".")
    text += digits.dropFirst(count)
  }
}
