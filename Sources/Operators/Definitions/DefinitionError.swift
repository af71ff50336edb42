/// Why a definition is refused, and where.
package struct DefinitionError: Error, Hashable {
  /// The JSON pointer (RFC 6901) of the part that is wrong.
  package let pointer: String
  /// Says what is wrong and what to do about it.
  package let message: String

  package init(pointer: String, message: String) {
    self.pointer = pointer
    self.message = message
  }
}
