import Core

extension String {
  /// Reads what stands between a JSON string's quotes. Half a surrogate pair becomes U+FFFD.
  package init(unescaping content: some Collection<UInt8>) {
    var bytes: [UInt8] = []
    bytes.reserveCapacity(content.count)
    var rest = content[...]
    while let byte = rest.first {
      if let unit = rest.leadingCodeUnit {
        rest = rest.dropFirst(6)
        var code = unit
        if unit >> 10 == 0xd800 >> 10, let low = rest.leadingCodeUnit, low >> 10 == 0xdc00 >> 10 {
          rest = rest.dropFirst(6)
          code = 0x10000 + (unit & 0x3ff) << 10 + (low & 0x3ff)
        }
        bytes += (Unicode.Scalar(code) ?? "\u{fffd}").utf8
      } else {
        rest.removeFirst()
        bytes.append(byte == UInt8(ascii: "\\") ? rest.popFirst()?.unescaped ?? byte : byte)
      }
    }
    self.init(utf8: bytes)
  }
}

extension Collection<UInt8> {
  /// The value of a `\uXXXX` at the start.
  fileprivate var leadingCodeUnit: UInt32? {
    guard first == UInt8(ascii: "\\"), dropFirst().first == UInt8(ascii: "u") else { return nil }
    var unit: UInt32 = 0
    var digits = dropFirst(2)
    for _ in 0..<4 {
      guard let digit = digits.popFirst()?.hexValue else { return nil }
      unit = unit << 4 | UInt32(digit)
    }
    return unit
  }
}

extension UInt8 {
  fileprivate var unescaped: UInt8 {
    switch Unicode.Scalar(self) {
    case "b": 0x08
    case "f": 0x0c
    case "n": UInt8(ascii: "\n")
    case "r": UInt8(ascii: "\r")
    case "t": UInt8(ascii: "\t")
    default: self
    }
  }
}
