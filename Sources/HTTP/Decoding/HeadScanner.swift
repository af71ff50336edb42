import Core

/// Steps through the bytes of a request's head.
struct HeadScanner: ~Escapable {
  enum Line {
    case field(name: Range<Int>, value: Range<Int>)
    case end
    case badName, badValue
  }

  private let bytes: Span<UInt8>
  private(set) var index: Int

  @_lifetime(copy bytes)
  init(_ bytes: Span<UInt8>, in range: Range<Int>) {
    self.bytes = bytes.extracting(first: range.upperBound)
    index = range.lowerBound
  }

  subscript(range: Range<Int>) -> Span<UInt8> {
    @_lifetime(copy self) @inline(always) get { bytes.extracting(range) }
  }

  @inline(always)
  mutating func nextLine() -> Line {
    if skipLineEnd() { return .end }
    let name = take(while: \.isToken)
    guard !name.isEmpty, skip(UInt8(ascii: ":")) else { return .badName }
    _ = take(while: \.isBlank)
    let start = index
    var end = takeFieldContent().upperBound
    while end > start, bytes[end - 1].isBlank { end -= 1 }
    return skipLineEnd() ? .field(name: name, value: start..<end) : .badValue
  }

  @inline(always)
  mutating func take(while test: (UInt8) -> Bool) -> Range<Int> {
    let start = index
    while index < bytes.count, test(bytes[unchecked: index]) { index &+= 1 }
    return Range(uncheckedBounds: (start, index))
  }

  @inline(always)
  mutating func takeFieldContent() -> Range<Int> {
    let (start, ones) = (index, UInt64.max / 255)
    while bytes.count &- index >= 8 {
      let word = bytes.bytes.unsafeLoadUnaligned(fromUncheckedByteOffset: index, as: UInt64.self)
        .littleEndian
      // The top bit of each byte that is not printable ASCII. A carry spoils only later bytes.
      let stops = ((word &- ones &* 0x20) | (word &+ ones) | word) & (ones &* 0x80)
      index &+= stops.trailingZeroBitCount / 8
      if stops != 0 { break }
    }
    return Range(uncheckedBounds: (start, take(while: \.isFieldContent).upperBound))
  }

  @inline(always)
  mutating func skip(_ byte: UInt8) -> Bool {
    guard index < bytes.count, bytes[index] == byte else { return false }
    index &+= 1
    return true
  }

  @inline(always)
  mutating func skipLineEnd() -> Bool {
    if index &+ 1 < bytes.count, bytes[index] == .cr, bytes[index &+ 1] == .lf { index &+= 1 }
    return skip(.lf)
  }
}
