import Core

extension ArraySlice<UInt8> {
  /// Whether this comma-separated list has the lower-case element, with parameters or without.
  package func lists(_ element: StaticString) -> Bool {
    split(separator: UInt8(ascii: ",")).contains { item in
      item.prefix { $0 != UInt8(ascii: ";") }.trimmed.matches(element)
    }
  }

  /// Without spaces and tabs at either end.
  package var trimmed: Self {
    var rest = drop(while: \.isBlank)
    while rest.last?.isBlank == true { rest.removeLast() }
    return rest
  }
}

extension UInt8 {
  static var cr: Self { 13 }
  static var lf: Self { 10 }

  var isBlank: Bool { self == 32 || self == 9 }

  /// Whether it may be in a method or in a header's name (RFC 9110, 5.6.2).
  var isToken: Bool {
    // One bit for each ASCII character.
    let (low, high): (UInt64, UInt64) = (0x03ff_6cfa_0000_0000, 0x57ff_ffff_c7ff_fffe)
    return isLetter || self == UInt8(ascii: "-")
      || (self < 128 && (self < 64 ? low : high) &>> UInt64(self) & 1 == 1)
  }

  /// Whether it may be in a header's value.
  var isFieldContent: Bool { self &- 32 < 95 || self >= 128 || self == 9 }
}
