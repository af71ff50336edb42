import Core

/// Bytes that have arrived and are not yet decoded. When there are none, it holds no memory.
struct InputBuffer {
  private(set) var bytes: [UInt8] = []
  /// The index in `bytes` of the first byte that has not been taken.
  private(set) var start = 0

  var unread: ArraySlice<UInt8> { bytes[start...] }
  var first: UInt8? { isEmpty ? nil : bytes[start] }
  var count: Int { bytes.count - start }
  var isEmpty: Bool { bytes.isEmpty }

  mutating func append(_ more: Span<UInt8>) {
    if isEmpty {
      bytes = more.withUnsafeBufferPointer(Array.init)
      return
    }
    if start > 0 {
      bytes = Array(unread)
      start = 0
    }
    bytes.append(span: more)
  }

  mutating func skip(_ count: Int) {
    start += count
    if start == bytes.count { self = Self() }
  }

  mutating func take(upTo count: Int) -> ArraySlice<UInt8> {
    let taken = bytes[start..<start + min(count, self.count)]
    skip(taken.count)
    return taken
  }
}
