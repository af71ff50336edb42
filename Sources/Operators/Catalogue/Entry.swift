/// What the catalogue says of a source or an operator. Definitions are checked against it.
struct Entry: Sendable {
  let name: String
  /// `tryMap` for `map`: the same, but a failed expression fails the stream.
  let tryName: String?
  /// Another name for the very same thing.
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
