import Core
import JSON

// Uses of variables and functions.
extension Parser {
  mutating func variable() throws(SyntaxError) -> Node {
    let start = lexer.start
    let line = lexer.line
    let name = try variableName()
    if let distance = names.distance(to: .variable(name)) {
      return Node(Variable(distance: distance))
    }
    if let position = suppliedVariables.lastIndex(of: name) {
      usedVariables.insert(name)
      return Node(SuppliedVariable(position: position))
    }
    if name == "__loc__" { return .literal(["file": "<top-level>", "line": JSON(line)]) }
    let nearest = name.nearest(in: names.variables + suppliedVariables)
    let message = "$\(name) is not defined" + (nearest.map { ". Did you mean $\($0)?" } ?? "")
    throw lexer.error(UnsupportedFeature.message(for: "$\(name)") ?? message, at: start)
  }

  mutating func call() throws(SyntaxError) -> Node {
    let start = lexer.start
    let name = try functionName()
    var arguments: [Node] = []
    if try accept("(") {
      repeat { arguments.append(try query()) } while try accept(";")
      try expect(")")
    }
    return try resolve(Signature(name: name, arity: arguments.count), arguments, at: start)
  }

  private mutating func resolve(
    _ signature: Signature, _ arguments: [Node], at start: Int
  ) throws(SyntaxError) -> Node {
    if let (name, distance) = names.find(where: { $0.signature == signature }) {
      guard case .function(_, _, let number) = name else {
        usedParameters.insert(signature.name)
        return Node(Parameter(distance: distance))
      }
      return Node(
        Call(number, definition: functions[number], distance: distance, arguments: arguments))
    }
    guard let builtin = Builtin.catalogue[signature] else {
      throw lexer.error(problem(about: signature), at: start)
    }
    if !builtin.isDeterministic { isDeterministic = false }
    return builtin.compile(arguments)
  }

  private func problem(about signature: Signature) -> String {
    if let unsupported = UnsupportedFeature.message(for: signature.name) { return unsupported }
    let known = Set(names.callables).union(Builtin.catalogue.keys)
    let overloads = known.filter { $0.name == signature.name }.sorted { $0.arity < $1.arity }
    if !overloads.isEmpty {
      let choices = overloads.map(\.description).joined(separator: " or ")
      return "\(signature) is not defined. Did you mean \(choices)? A \";\" separates arguments"
    }
    let nearest = signature.name.nearest(in: known.map(\.name))
    return "\(signature) is not defined" + (nearest.map { ". Did you mean \($0)?" } ?? "")
  }
}
