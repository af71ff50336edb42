import JSON

/// A type in the catalogue, with what the build plugin knows about it.
struct Listing: Sendable {
  /// The folder that the type is in.
  let family: String
  let type: any Catalogued.Type

  var entry: Entry { type.entry }

  /// Whether it is a source or an operator. A few, such as `merge`, are both.
  var roles: [Catalogue.Role] {
    let isOperator = type is any Stage.Type || type == NamedOperator.self
    return (type is any Source.Type ? [.source] : []) + (isOperator ? [.operator] : [])
  }

  /// The example, which shows an entry with both roles as a source.
  var testCase: JSON { entry.example.testCase(named: entry.name, as: roles.first ?? .source) }
}
