import Core
import JSON
import Streams

/// The call of an operator of your own. The compiler replaces it with that operator's stages.
struct NamedOperator: Catalogued {
  static let entry = Entry(
    "pipeline", takes: .valueOrObject([name, parameters]),
    summary: "Applies an operator of your own: a stored definition with operators and no source.",
    example: Example(
      ["pipeline": "double"], given: "1 2", emits: "2 4",
      with: ["pipelines": ["double": ["operators": [["map": ". * 2"]]]]]))

  private static let name = Member("name", .ownOperator)
  private static let parameters = Member("params", .value, default: [:])

  let use: OperatorUse

  init(_ operands: Operands) throws(DefinitionError) {
    let (name, definition) = try operands.read(Self.name)
    let parameters = try operands.read(Self.parameters)
    try definition.check(parameters, of: operands)
    use = OperatorUse(
      of: definition, named: name, with: parameters, as: operands.given["params"]?.json)
  }
}

extension Kind<(Name, Pipeline)> {
  fileprivate static let ownOperator = Self(.string) { node, compiler throws(DefinitionError) in
    guard let name = node.json.string.flatMap(Name.init) else {
      throw node.expected("an operator's name: \(Name.syntax)")
    }
    return (name, try compiler.operator(named: name, at: node))
  }
}
