import CSSL

/// Why a certificate cannot be used, or a server cannot be reached over TLS.
package struct TLSError: Error, CustomStringConvertible {
  package let description: String

  init(_ description: String) { self.description = description }

  /// Adds the first of the reasons that OpenSSL has noted on this thread, and clears them all.
  static func withReason(_ problem: String) -> Self {
    defer { ERR_clear_error() }
    guard let reason = ERR_reason_error_string(ERR_peek_error()) else { return Self(problem) }
    return Self("\(problem) (\(String(cString: reason)))")
  }
}
