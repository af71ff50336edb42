/// Why a program does not compile. Lines and columns count from 1, and columns count characters.
package struct SyntaxError: Error, Equatable {
  package let message: String
  package let line: Int
  package let column: Int
}
