/// A string that is compared and hashed by its bytes. `String` itself takes "é" and "e" with a
/// combining accent for the same, which JSON does not.
package struct ExactString: Hashable, Sendable {
  package let string: String

  package init(_ string: String) { self.string = string }

  package static func == (left: Self, right: Self) -> Bool {
    left.string.utf8.count == right.string.utf8.count && left.order(against: right) == .same
  }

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
