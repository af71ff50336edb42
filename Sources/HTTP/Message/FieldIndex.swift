public import Core

/// What a request's parser notes about the header fields, so that most lookups need not scan them.
@usableFromInline
package struct FieldIndex: Sendable {
  /// A Bloom filter of the names. Most headers that a handler asks for are absent.
  @usableFromInline var nameBits: UInt64 = 0
  /// Where the values of the two headers are that every publish needs.
  @usableFromInline var host: Range<Int>?
  @usableFromInline var contentType: Range<Int>?

  @inlinable package init() {}

  /// Notes a field. Its name must not be empty.
  @inlinable @inline(__always)
  package mutating func add(name: Span<UInt8>, valueAt range: Range<Int>) {
    nameBits |= Self.bit(firstByte: name[0], length: name.count)
    if name.matches("host") {
      host = host ?? range
    } else if name.matches("content-type") {
      contentType = contentType ?? range
    }
  }

  /// False if no field has this name. True does not prove that one has.
  @inlinable @inline(__always)
  func mayContain(_ name: StaticString) -> Bool {
    nameBits & Self.bit(firstByte: name.utf8Start[0], length: name.utf8CodeUnitCount) != 0
  }

  @inlinable static func bit(firstByte: UInt8, length: Int) -> UInt64 {
    1 &<< (length &* 7 &+ Int(firstByte | 0x20))
  }
}
