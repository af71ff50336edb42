/// The values of the query parameter `as`, which overrides a body's media type.
package enum Interpretation: String, CaseIterable, Sendable {
  /// The body is one or more JSON values.
  case json
  /// The body is one string.
  case text
  /// Each line is a string, an empty one too.
  case lines
  /// The body is a JSON array, and each element is a value.
  case items
  /// One object of the headers and the exact body, for signed webhooks.
  case request
}
