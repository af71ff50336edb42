import Glibc

extension Span<UInt8> {
  /// Searches with `memchr`, which is faster than a loop over long text.
  package func firstIndex(of byte: UInt8, from start: Int = 0) -> Int? {
    guard indices.contains(start) else { return nil }
    return withUnsafeBytes { bytes in
      guard let base = bytes.baseAddress,
        let found = memchr(base + start, Int32(byte), bytes.count - start)
      else { return nil }
      return UnsafeRawPointer(found) - base
    }
  }

  package func starts(with prefix: [UInt8]) -> Bool {
    guard count >= prefix.count, !prefix.isEmpty else { return prefix.isEmpty }
    return withUnsafeBytes { bytes in
      prefix.withUnsafeBytes {
        memcmp(bytes.baseAddress.unsafelyUnwrapped, $0.baseAddress.unsafelyUnwrapped, $0.count) == 0
      }
    }
  }

  /// Compares with lower-case text, whatever the case of these bytes.
  @inlinable @inline(__always)
  package func matches(_ lowercase: StaticString) -> Bool { equals(lowercase, ignoringCase: true) }

  @inlinable @inline(__always)
  package static func == (bytes: Self, text: StaticString) -> Bool {
    bytes.equals(text, ignoringCase: false)
  }

  /// Inlined, so that a call compiles to comparing the length and a word or two with constants.
  @inlinable @inline(__always)
  func equals(_ text: StaticString, ignoringCase: Bool) -> Bool {
    let length = text.utf8CodeUnitCount
    guard count == length else { return false }
    let wanted = UnsafeRawPointer(text.utf8Start)
    @inline(__always)
    func agrees<Word: FixedWidthInteger & BitwiseCopyable>(_: Word.Type, at offset: Int) -> Bool {
      let word = wanted.loadUnaligned(fromByteOffset: offset, as: Word.self)
      // Adding 0x1f sets the top bit of each byte from "a" up, and adding 0x05 that of each byte
      // after "z". The difference marks the letters.
      let ones = Word.max / 255
      let letters = (word &+ ones &* 0x1f) & ~(word &+ ones &* 0x05) & (ones &* 0x80)
      let caseBits = ignoringCase ? letters &>> 2 : 0
      return bytes.unsafeLoadUnaligned(fromUncheckedByteOffset: offset, as: Word.self) | caseBits
        == word
    }
    var offset = 0
    while offset &+ 8 <= length {
      guard agrees(UInt64.self, at: offset) else { return false }
      offset &+= 8
    }
    if length >= 8 { return agrees(UInt64.self, at: length &- 8) }
    while offset < length {
      guard agrees(UInt8.self, at: offset) else { return false }
      offset &+= 1
    }
    return true
  }
}

extension ArraySlice<UInt8> {
  @inlinable @inline(__always)
  package static func == (bytes: Self, text: StaticString) -> Bool { bytes.span == text }

  /// Compares with lower-case text, whatever the case of these bytes.
  @inlinable @inline(__always)
  package func matches(_ lowercase: StaticString) -> Bool { span.matches(lowercase) }
}
