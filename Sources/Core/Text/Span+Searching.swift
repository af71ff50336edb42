import Glibc

extension Span<UInt8> {
  /// It is `memchr`, which looks at many bytes at once.
  package func firstIndex(of byte: UInt8, from start: Int = 0) -> Int? {
    guard indices.contains(start) else { return nil }
    return withUnsafeBytes { bytes in
      guard let base = bytes.baseAddress,
        let found = memchr(base + start, Int32(byte), bytes.count - start)
      else { return nil }
      return UnsafeRawPointer(found) - base
    }
  }
}
