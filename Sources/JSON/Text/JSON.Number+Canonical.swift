import Core

extension JSON.Number {
  /// Writes the same digits with the point and the exponent where jq's `tojson` has them, which is
  /// the "scientific string" of IEEE 754's decimal arithmetic: `1e2` is `1E+2`, `100e-2` is `1.00`.
  func writeCanonically(to text: inout [UInt8]) {
    let start = text.count
    write(to: &text)
    switch storage {
    case .integer, .computed, .decimal(_, scale: ...6): return
    case .decimal, .written: break
    }
    let number = DecimalDigits(text[start...], keepingZeros: true)
    text.removeSubrange((text[start] == UInt8(ascii: "-") ? start + 1 : start)...)
    if number.point <= number.digits.count, number.point >= -5 {
      number.writeWithoutExponent(to: &text)
    } else {
      number.write(exponentMark: "E", exponentWidth: 1, to: &text)
    }
  }
}
