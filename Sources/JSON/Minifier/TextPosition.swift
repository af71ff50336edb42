/// A place in a text, as an editor shows it.
package struct TextPosition: Equatable, Sendable {
  package static let start = TextPosition(line: 1, column: 1)

  /// Counts from 1.
  package let line: Int
  /// Counts characters, not bytes, from 1.
  package let column: Int
}

extension TextPosition {
  /// Where this UTF-8 text ends.
  package init(after text: ArraySlice<UInt8>) {
    let lineStart = text.lastIndex(of: UInt8(ascii: "\n")).map { $0 + 1 } ?? text.startIndex
    line = 1 + text.count { $0 == UInt8(ascii: "\n") }
    column = 1 + text[lineStart...].count { !UTF8.isContinuation($0) }
  }

  /// This place of a text, within a longer one in which that text begins at `origin`.
  package func counted(from origin: TextPosition) -> TextPosition {
    TextPosition(line: origin.line + line - 1, column: column + (line == 1 ? origin.column - 1 : 0))
  }
}
