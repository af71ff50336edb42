/// What the catalogue says of a source or an operator. Definitions are checked against it.
struct Entry: Sendable {
  let name: String
  /// The name of its `try` twin, such as `tryMap` for `map`. In the twin, an expression's error
  /// fails the stream rather than skipping the value.
  let tryName: String?
  /// Another name with exactly the same behaviour.
  let alias: String?
  let signature: Signature
  let summary: String
  let example: Example

  init(
    _ name: String, hasTryTwin: Bool = false, alias: String? = nil, takes signature: Signature,
    summary: String, example: Example
  ) {
    self.name = name
    tryName = hasTryTwin ? "try" + name.prefix(1).uppercased() + name.dropFirst() : nil
    self.alias = alias
    self.signature = signature
    self.summary = summary
    self.example = example
  }

  var names: [String] { [name, tryName, alias].compactMap(\.self) }

  func matches(_ written: String) -> Bool {
    written == name || written == tryName || written == alias
  }
}
