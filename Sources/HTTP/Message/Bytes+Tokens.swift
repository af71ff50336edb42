import Core

extension ArraySlice<UInt8> {
  package static func == (bytes: Self, text: StaticString) -> Bool {
    bytes.count == text.utf8CodeUnitCount && text.withUTF8Buffer { $0.elementsEqual(bytes) }
  }

  /// Compares with lower-case text, whatever the case of these bytes.
  package func matches(_ lowercase: StaticString) -> Bool {
    count == lowercase.utf8CodeUnitCount
      && lowercase.withUTF8Buffer { $0.elementsEqual(self) { $0 == $1.lowercased } }
  }

  /// Whether this comma-separated list has the lower-case element.
  func lists(_ element: StaticString) -> Bool {
    split(separator: UInt8(ascii: ",")).contains { $0.trimmed.matches(element) }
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
    return self < 128 && (self < 64 ? low : high) >> UInt64(self & 63) & 1 == 1
  }

  /// Whether it may be in a header's value.
  var isFieldContent: Bool { (self >= 32 && self != 127) || self == 9 }
}
