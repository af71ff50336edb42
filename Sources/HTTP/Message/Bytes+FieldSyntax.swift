public import Core

// The syntax of header fields, which is the same in every version of HTTP (RFC 9110, section 5).

extension ArraySlice<UInt8> {
  /// Whether this comma-separated list has the element, in any case and with any parameters.
  /// `element` must be in lower case.
  package func lists(_ element: StaticString) -> Bool {
    split(separator: UInt8(ascii: ",")).contains { item in
      item.prefix { $0 != UInt8(ascii: ";") }.trimmed.matches(element)
    }
  }

  /// These bytes without spaces and tabs at either end.
  package var trimmed: Self {
    var rest = drop(while: \.isBlank)
    while rest.last?.isBlank == true { rest.removeLast() }
    return rest
  }
}

extension UInt8 {
  /// Whether this is a space or a tab.
  @inlinable package var isBlank: Bool { self == 32 || self == 9 }

  /// Whether this byte may be part of a method or a header's name.
  @inlinable package var isToken: Bool {
    // These masks have one bit for each ASCII character: those below 64, and those from 64 on.
    let low: UInt64 = 0x03ff_6cfa_0000_0000
    let high: UInt64 = 0x57ff_ffff_c7ff_fffe
    return isLetter || self == UInt8(ascii: "-")
      || (self < 128 && (self < 64 ? low : high) &>> UInt64(self) & 1 == 1)
  }

  /// Whether this byte may be part of a header's value.
  @inlinable package var isFieldContent: Bool { self &- 32 < 95 || self >= 128 || self == 9 }
}
