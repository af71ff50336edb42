/// Why a secret cannot be used. It names the secret, and never quotes its value.
package struct SecretError: Error, Hashable {
  package let name: String
  /// What is wrong with its value, or `nil` if it has none.
  let flaw: String?

  package var message: String {
    guard let flaw else {
      return "The secret \(name) is not set. Give it as the variable WEIR_SECRET_\(name), "
        + "or as the file \(name) in the folder of --secrets."
    }
    return "The secret \(name) \(flaw)."
  }
}
