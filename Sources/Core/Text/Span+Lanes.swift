/// Eight bytes that are tested at once. Most of what Weir scans for is not much further away.
@usableFromInline
package typealias Lanes = SIMD8<UInt8>

extension SIMD8<UInt8> {
  @inlinable @inline(__always)
  package func are(_ character: Unicode.Scalar) -> SIMDMask<MaskStorage> {
    self .== Self(repeating: UInt8(truncatingIfNeeded: character.value))
  }

  /// Which lie outside a range of ASCII.
  @inlinable @inline(__always)
  package func areOutside(_ first: Unicode.Scalar, _ last: Unicode.Scalar) -> SIMDMask<MaskStorage>
  {
    (self &- Self(repeating: UInt8(truncatingIfNeeded: first.value)))
      .> Self(repeating: UInt8(truncatingIfNeeded: last.value &- first.value))
  }

  /// Which are at most this character.
  @inlinable @inline(__always)
  package func areUpTo(_ last: Unicode.Scalar) -> SIMDMask<MaskStorage> {
    self .<= Self(repeating: UInt8(truncatingIfNeeded: last.value))
  }

  /// In lower case if they are letters. It also takes `[` and `]` to `{` and `}`.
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

  /// The last few bytes, and zeros after them. Inlined, it would crowd the loops that seldom need it.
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
