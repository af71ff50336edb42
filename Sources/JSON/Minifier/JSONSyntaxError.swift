/// Why a text is not JSON, and where.
package struct JSONSyntaxError: Error, Equatable {
  /// Whole sentences that say what was expected and, for a common mistake, what to do.
  package let message: String
  package let position: TextPosition

  package var line: Int { position.line }
  package var column: Int { position.column }

  /// Locates `index`, before which the text is UTF-8.
  package init(_ message: String, at index: Int, in text: ArraySlice<UInt8>) {
    self.message = message
    position = TextPosition(after: text[..<index])
  }
}
