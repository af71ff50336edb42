// Unsigned LEB128, the form in which numbers are stored: seven bits a byte, lowest first. The high
// bit is set on every byte but the last.

extension [UInt8] {
  package mutating func append(varint number: UInt64) {
    var rest = number
    while rest >= 0x80 {
      append(UInt8(rest & 0x7f) | 0x80)
      rest >>= 7
    }
    append(UInt8(rest))
  }
}

extension ArraySlice<UInt8> {
  /// Returns `nil` if the number is cut short or too long.
  package mutating func popVarint() -> UInt64? {
    var number: UInt64 = 0
    var shift = 0
    while shift < UInt64.bitWidth, let byte = popFirst() {
      number |= UInt64(byte & 0x7f) << shift
      if byte < 0x80 { return number }
      shift += 7
    }
    return nil
  }
}
