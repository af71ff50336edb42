/// Converts UTF-16 to UTF-8, in pieces that may be cut anywhere.
struct UTF16Decoder {
  /// Stands in for what is not UTF-16. UTF-8 never has this byte, so the damage can be located
  /// later, and spoils only its own line of a stream.
  static let damage: UInt8 = 0xff

  private var firstByte: UInt8?
  private var leadSurrogate: UInt16?

  mutating func decode(
    _ piece: ArraySlice<UInt8>, isBigEndian: Bool, isLast: Bool
  ) -> ArraySlice<UInt8> {
    var text: [UInt8] = []
    text.reserveCapacity(piece.count / 2)
    for byte in piece {
      guard let first = firstByte.take() else {
        firstByte = byte
        continue
      }
      let unit = UInt16(first) << 8 | UInt16(byte)
      decode(isBigEndian ? unit : unit.byteSwapped, into: &text)
    }
    if isLast, firstByte != nil || leadSurrogate != nil { text.append(Self.damage) }
    return text[...]
  }

  private mutating func decode(_ unit: UInt16, into text: inout [UInt8]) {
    var value = UInt32(unit)
    if let lead = leadSurrogate.take() {
      if UTF16.isTrailSurrogate(unit) {
        value = 0x10000 + (UInt32(lead & 0x3ff) << 10 | UInt32(unit & 0x3ff))
      } else {
        text.append(Self.damage)
      }
    }
    if UTF16.isLeadSurrogate(unit) {
      leadSurrogate = unit
    } else if let scalar = Unicode.Scalar(value) {
      UTF8.encode(scalar) { text.append($0) }
    } else {
      text.append(Self.damage)
    }
  }
}
