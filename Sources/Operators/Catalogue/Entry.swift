import JSON

/// What the catalogue says of a source or an operator. Definitions are checked against it.
struct Entry: Sendable {
  let name: String
  /// `tryMap` for `map`: the same, but a failed expression fails the stream.
  let tryName: String?
  let signature: Signature
  let summary: String
  /// A call, as it would stand in a definition.
  let example: JSON

  init(
    _ name: String, hasTryTwin: Bool = false, takes signature: Signature, summary: String,
    example: JSON
  ) {
    self.name = name
    tryName = hasTryTwin ? "try" + name.prefix(1).uppercased() + name.dropFirst() : nil
    self.signature = signature
    self.summary = summary
    self.example = example
  }

  var names: [String] { [name] + (tryName.map { [$0] } ?? []) }

  func matches(_ written: String) -> Bool { written == name || written == tryName }
}

/// A type that a definition can name.
protocol Catalogued: Sendable {
  static var entry: Entry { get }
  init(_ operands: Operands) throws(DefinitionError)
}
