extension String {
  /// 128 bits from the system's secure generator, as 32 hexadecimal digits.
  package static func randomHex() -> String {
    var text: [UInt8] = []
    for _ in 0..<2 { text.append(number: .random(in: 0 ... .max), radix: 16, width: 16) }
    return String(utf8: text)
  }
}
