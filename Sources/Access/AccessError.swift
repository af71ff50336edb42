/// Why a token or a set of rights is not accepted. The message never quotes a token.
package struct AccessError: Error, Hashable {
  package let message: String

  init(_ message: String) { self.message = message }
}
