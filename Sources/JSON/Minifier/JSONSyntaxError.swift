/// Why a text is not JSON, and where.
package struct JSONSyntaxError: Error, Equatable {
  /// Whole sentences that say what was expected and, for a common mistake, what to do.
  package let message: String
  /// Counts from 1.
  package let line: Int
  /// Counts characters, not bytes, from 1.
  package let column: Int

  /// Locates `index`, before which the text is UTF-8.
  package init(_ message: String, at index: Int, in text: ArraySlice<UInt8>) {
    let before = text[..<index]
    let lineStart = before.lastIndex(of: UInt8(ascii: "\n")).map { $0 + 1 } ?? before.startIndex
    self.message = message
    line = 1 + before.count { $0 == UInt8(ascii: "\n") }
    column = 1 + before[lineStart...].count { !UTF8.isContinuation($0) }
  }
}
