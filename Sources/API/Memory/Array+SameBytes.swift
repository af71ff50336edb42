import Glibc

extension [UInt8] {
  /// Like `==`, which compares byte by byte and so takes many times as long for a large buffer.
  func hasSameBytes(as other: Self) -> Bool {
    guard count == other.count else { return false }
    return withUnsafeBytes { own in
      other.withUnsafeBytes { other in
        guard let own = own.baseAddress, let other = other.baseAddress else { return true }
        return own == other || memcmp(own, other, count) == 0
      }
    }
  }
}
