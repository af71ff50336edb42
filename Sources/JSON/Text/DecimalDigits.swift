import Core

/// A number as `±0.digits × 10^point`, with no zero at either end of the digits.
struct DecimalDigits {
  /// -1, 0 or 1.
  let sign: Int
  let digits: ArraySlice<UInt8>
  let point: Int

  init(_ text: some Collection<UInt8>) {
    let (minus, zero) = (UInt8(ascii: "-"), UInt8(ascii: "0"))
    let mantissa = text.prefix { $0.lowercased != UInt8(ascii: "e") }
    let exponentText = text[mantissa.endIndex...]
    let exponent = Int(digits: exponentText.drop { !$0.isDigit }) ?? 0
    let fraction = mantissa.drop { $0 != UInt8(ascii: ".") }.dropFirst()
    var digits = mantissa.filter(\.isDigit).drop { $0 == zero }
    point = (digits.count - fraction.count)
      .saturatingAdding(exponentText.contains(minus) ? -exponent : exponent)
    while digits.last == zero { digits.removeLast() }
    self.digits = digits
    sign = digits.isEmpty ? 0 : text.first == minus ? -1 : 1
  }

  func order(against other: Self) -> Order {
    guard sign == other.sign, sign != 0 else { return Order(sign, other.sign) }
    let (left, right) = sign > 0 ? (self, other) : (other, self)
    if left.point != right.point { return Order(left.point, right.point) }
    if left.digits == right.digits { return .same }
    return left.digits.lexicographicallyPrecedes(right.digits) ? .ascending : .descending
  }

  /// Writes the number in jq's layout, which has an exponent only to save many zeros.
  func write(to text: inout [UInt8]) {
    let zero = UInt8(ascii: "0")
    if sign < 0 { text.append(ascii: "-") }
    if point <= -4 || point > digits.count + 15 {
      write(wholeDigits: 1, to: &text)
      text.append(ascii: point > 0 ? "e+" : "e-")
      text.append(number: UInt64((point - 1).magnitude), width: 2)
    } else if point <= 0 {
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
