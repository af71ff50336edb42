/// Eight bytes that one SIMD operation tests together. Scanners of JSON and HTTP usually find what
/// they seek within a few bytes, so a wider vector would not help.
@usableFromInline
package typealias Lanes = SIMD8<UInt8>

extension SIMD8<UInt8> {
  /// Which lanes hold this ASCII character.
  @inlinable @inline(__always)
  package func are(_ character: Unicode.Scalar) -> SIMDMask<MaskStorage> {
    self .== Self(repeating: UInt8(truncatingIfNeeded: character.value))
  }

  /// Which lanes hold a byte outside `first...last`.
  @inlinable @inline(__always)
  package func areOutside(_ first: Unicode.Scalar, _ last: Unicode.Scalar) -> SIMDMask<MaskStorage>
  {
    (self &- Self(repeating: UInt8(truncatingIfNeeded: first.value)))
      .> Self(repeating: UInt8(truncatingIfNeeded: last.value &- first.value))
  }

  /// Which lanes hold a byte no greater than `last`.
  @inlinable @inline(__always)
  package func areUpTo(_ last: Unicode.Scalar) -> SIMDMask<MaskStorage> {
    self .<= Self(repeating: UInt8(truncatingIfNeeded: last.value))
  }

  /// The bytes with bit 5 set. That makes letters lower case, and turns `[` and `]` into `{` and
  /// `}`.
  @inlinable package var folded: Self {
    @inline(__always) get {
      unsafeBitCast(unsafeBitCast(self, to: UInt64.self) | 0x2020_2020_2020_2020, to: Self.self)
    }
  }
}

extension Span<UInt8> {
  /// The offset of the first byte from `start` on that passes the test, or else `count`.
  @inlinable @inline(__always)
  package func seek(from start: Int, _ test: (Lanes) -> SIMDMask<Lanes.MaskStorage>) -> Int {
    @inline(__always)
    func finds(in word: UInt64) -> UInt64 {
      unsafeBitCast(test(unsafeBitCast(word, to: Lanes.self)), to: UInt64.self).littleEndian
    }
    precondition(start >= 0)
    var offset = start
    while _fastPath(offset <= count &- 8) {
      let found = finds(
        in: bytes.unsafeLoadUnaligned(fromUncheckedByteOffset: offset, as: UInt64.self))
      if found != 0 { return offset &+ found.trailingZeroBitCount / 8 }
      offset &+= 8
    }
    return Swift.min(count, offset &+ finds(in: lastWord(from: offset)).trailingZeroBitCount / 8)
  }

  /// The bytes from `start` on, of which there are fewer than eight, padded with zeros. It is kept
  /// out of line because the callers' loops seldom need it.
  @usableFromInline @inline(never)
  func lastWord(from start: Int) -> UInt64 {
    guard start < count else { return 0 }
    var word: UInt64 = 0
    if count >= 8 {
      word = bytes.unsafeLoadUnaligned(fromByteOffset: count - 8, as: UInt64.self).littleEndian
      word &>>= UInt64(truncatingIfNeeded: 8 &* (start &+ 8 &- count))
    } else {
      for offset in (start..<count).reversed() { word = word << 8 | UInt64(self[offset]) }
    }
    return word.littleEndian
  }
}
