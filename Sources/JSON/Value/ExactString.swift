/// A string that is compared and hashed by its bytes. `String` treats "é" and "e" with a combining
/// accent as equal, and JSON does not.
package struct ExactString: Hashable, Sendable {
  package let string: String

  package init(_ string: String) { self.string = string }

  @inline(__always)
  package static func == (left: Self, right: Self) -> Bool {
    guard left.string.utf8.count == right.string.utf8.count else { return false }
    return left.isIdentical(to: right) || left.order(against: right) == .same
  }

  /// A fast test that implies equality: the two `String`s have the same bits. That is so for equal
  /// short strings, which are stored inline, and for long ones that share storage.
  @inline(__always)
  func isIdentical(to other: Self) -> Bool { bits == other.bits }

  @inline(__always)
  private var bits: (UInt64, UInt64) { unsafeBitCast(string, to: (UInt64, UInt64).self) }

  package func order(against other: Self) -> Order {
    withBytes { left in
      other.withBytes { right in
        for offset in 0..<min(left.count, right.count) where left[offset] != right[offset] {
          return Order(left[offset], right[offset])
        }
        return Order(left.count, right.count)
      }
    }
  }

  package func hash(into hasher: inout Hasher) {
    withBytes {
      hasher.combine($0.count)
      hasher.combine(bytes: UnsafeRawBufferPointer($0))
    }
  }

  /// The buffer is valid only during the call, and `body` must stay within its bounds.
  @inline(__always)
  func withBytes<Result>(_ body: (UnsafeBufferPointer<UInt8>) -> Result) -> Result {
    var string = string
    return string.withUTF8(body)
  }
}
