/// Why a definition is refused, and where.
package struct DefinitionError: Error, Hashable {
  /// RFC 6901.
  package let pointer: String
  /// Says what to do about it.
  package let message: String

  package init(pointer: String, message: String) {
    self.pointer = pointer
    self.message = message
  }
}
