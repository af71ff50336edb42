import Core
import HTTP

/// Steps through the bytes of a request's head, and validates them as it goes.
///
/// Each `take` method advances past what it matches and returns its range. Each `skip` method
/// advances only if it matches, and returns whether it did.
struct HeadScanner: ~Escapable {
  enum Line {
    case field(name: Range<Int>, value: Range<Int>)
    /// The empty line after the last field.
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
    let name = takeToken()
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

  /// Like `take(while:)`, but tests eight bytes at a time.
  @inline(always)
  mutating func takeLanes(until test: (Lanes) -> SIMDMask<Lanes.MaskStorage>) -> Range<Int> {
    let start = index
    index = bytes.seek(from: start, test)
    return Range(uncheckedBounds: (start, index))
  }

  @inline(always)
  mutating func takeToken() -> Range<Int> {
    // Most tokens have only letters and hyphens, which can be tested eight at a time.
    let start = takeLanes(until: { $0.folded.areOutside("a", "z") .& .!$0.are("-") }).lowerBound
    return Range(uncheckedBounds: (start, take(while: \.isToken).upperBound))
  }

  @inline(always)
  mutating func takeFieldContent() -> Range<Int> {
    takeLanes(until: { ($0.areUpTo("\u{1f}") .& .!$0.are("\t")) .| $0.are("\u{7f}") })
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

extension UInt8 {
  static var cr: Self { 13 }
  static var lf: Self { 10 }
}
