package import Core

/// Something that a shared pipeline tells its subscribers between two values. It has a sequence, so
/// that it is seen once across reconnects, and no offset, so that it never counts as a value.
package enum Note: Hashable, Sendable {
  /// The error is a JSON object with a string `code`.
  case warning(error: [UInt8], suppressed: Int)
  case gap(missed: Int?, subject: Name?)
  case reset(reason: String)
}
