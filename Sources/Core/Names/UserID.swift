/// Who a token was issued to: its claim `sub`, which is never empty.
///
/// Two are equal only if their bytes are. As strings, two spellings of one accented letter would be
/// equal too, and one user could then stand in for another.
package struct UserID: Hashable, Comparable, Sendable, LosslessStringConvertible {
  package let utf8: [UInt8]

  package init?(_ text: String) {
    guard !text.isEmpty else { return nil }
    utf8 = Array(text.utf8)
  }

  package var description: String { String(utf8: utf8) }

  package static func < (lhs: Self, rhs: Self) -> Bool {
    lhs.utf8.lexicographicallyPrecedes(rhs.utf8)
  }
}
