extension UInt8 {
  @inlinable package var isDigit: Bool { self &- UInt8(ascii: "0") < 10 }
  @inlinable package var isLetter: Bool { (self | 0x20) &- UInt8(ascii: "a") < 26 }
  @inlinable package var lowercased: UInt8 { isLetter ? self | 0x20 : self }

  /// The value of a hexadecimal digit in either case, or `nil` for any other byte.
  @inlinable package var hexValue: UInt8? {
    if isDigit { return self - UInt8(ascii: "0") }
    let letter = (self | 0x20) &- UInt8(ascii: "a")
    return letter < 6 ? letter + 10 : nil
  }
}

extension String {
  /// Bytes that are not UTF-8 become U+FFFD.
  @inlinable package init(utf8 bytes: some Collection<UInt8>) {
    self.init(decoding: bytes, as: UTF8.self)
  }

  /// A client's text in quotes, cut short if it is long, for an error message.
  package var quoted: String {
    let shown = String(unicodeScalars.prefix(60))
    return "\"\(shown)\(shown.utf8.count < utf8.count ? "…" : "")\""
  }
}

extension [UInt8] {
  @inlinable @inline(__always)
  package mutating func append(ascii text: StaticString) {
    append(atMost: text.utf8CodeUnitCount) { $0.write(ascii: text) }
  }

  /// Appends a number in lower case, padded with zeros to `width`. The radix is at most 36.
  @inlinable @inline(__always)
  package mutating func append(number: UInt64, radix: UInt64 = 10, width: Int = 1) {
    append(atMost: Swift.max(width, radix < 10 ? 64 : ByteWriter.maxNumberLength)) {
      $0.write(number: number, radix: radix, width: width)
    }
  }

  /// Appends a decimal point and `fraction / 10^digits` without trailing zeros, unless it is zero.
  package mutating func append(fraction: Int, digits: Int) {
    guard fraction > 0 else { return }
    append(ascii: ".")
    append(number: UInt64(fraction), width: digits)
    while last == UInt8(ascii: "0") { removeLast() }
  }
}

extension ArraySlice<UInt8> {
  /// Removes the first byte if it is one of these.
  @inlinable package mutating func pop(oneOf choices: String) -> Bool {
    guard let first, choices.utf8.contains(first) else { return false }
    removeFirst()
    return true
  }
}

extension Collection<UInt8> {
  /// Decodes `%XX` escapes, and with `plusIsSpace` also `+`. A stray `%` is kept, as in browsers.
  @inlinable package func percentDecoded(plusIsSpace: Bool = false) -> [UInt8] {
    var decoded: [UInt8] = []
    decoded.reserveCapacity(count)
    var rest = self[...]
    while let byte = rest.popFirst() {
      if byte == UInt8(ascii: "%"), let high = rest.first?.hexValue,
        let low = rest.dropFirst().first?.hexValue
      {
        decoded.append(high << 4 | low)
        rest = rest.dropFirst(2)
      } else {
        decoded.append(plusIsSpace && byte == UInt8(ascii: "+") ? UInt8(ascii: " ") : byte)
      }
    }
    return decoded
  }

  /// Writes each byte as `%XX`, except letters, digits and these.
  package func percentEncoded(keeping plain: String) -> String {
    var encoded: [UInt8] = []
    for byte in self {
      if byte.isLetter || byte.isDigit || plain.utf8.contains(byte) {
        encoded.append(byte)
      } else {
        encoded.append(ascii: "%")
        encoded.append(number: UInt64(byte), radix: 16, width: 2)
      }
    }
    return String(utf8: encoded)
  }
}
