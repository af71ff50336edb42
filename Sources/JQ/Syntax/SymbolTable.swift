import Core
import JSON

/// Resolves the names in a program while it is parsed, and records which of them it uses.
struct SymbolTable {
  /// A name that the program declares.
  enum Symbol: Equatable {
    case variable(String)
    case label(String)
    case parameter(String)
    /// `number` is its index in `functions`. Unlike the others, it has no binding at run time.
    case function(String, arity: Int, number: Int)

    /// How the symbol is called, if it can be.
    fileprivate var signature: FunctionSignature? {
      switch self {
      case .parameter(let name): FunctionSignature(name: name, arity: 0)
      case .function(let name, let arity, _): FunctionSignature(name: name, arity: arity)
      case .variable, .label: nil
      }
    }
  }

  /// The most symbols that may be in scope at once. The limit keeps the linear search short.
  static let capacity = 1024

  /// Every function that the program has defined so far, whether or not it is still in scope.
  private(set) var functions: [Definition] = []
  /// The supplied variables that the program reads.
  private(set) var usedVariables: Set<String> = []
  /// False once the program calls a builtin such as `now` or `random`.
  private(set) var isDeterministic = true

  private let suppliedVariables: [String]
  /// The symbols in scope, innermost last.
  private var symbols: [Symbol] = []
  /// The names of the parameters that have been called as filters.
  private var usedParameters: Set<String> = []

  /// `suppliedVariables` are those whose values come from whoever runs the program.
  init(suppliedVariables: [String]) { self.suppliedVariables = suppliedVariables }

  /// How many symbols are in scope.
  var count: Int { symbols.count }

  mutating func declare(_ symbol: Symbol) { symbols.append(symbol) }

  /// Ends the scope of all but the first `count` symbols.
  mutating func endScope(keeping count: Int) { symbols.removeLast(symbols.count - count) }

  /// Numbers a function before its body is parsed, so that the body can call it.
  mutating func beginFunction(takesValue: [Bool]) -> Int {
    // Until the body is known, a recursive call has to assume that it gives many results.
    functions.append(Definition(takesValue: takesValue, takesFilter: [], body: .elements))
    return functions.count - 1
  }

  mutating func endFunction(_ number: Int, parameters: [String], body: Node) {
    functions[number].body = body
    functions[number].takesFilter = parameters.map(usedParameters.contains)
  }

  /// How many bindings lie inside the symbol's own at run time, or `nil` if it is not in scope.
  func distance(to symbol: Symbol) -> Int? { find { $0 == symbol }?.distance }

  /// Compiles `$name`, or returns `nil` if there is no such variable.
  mutating func variable(named name: String) -> Node? {
    if let distance = distance(to: .variable(name)) { return Node(Variable(distance: distance)) }
    guard let position = suppliedVariables.lastIndex(of: name) else { return nil }
    usedVariables.insert(name)
    return Node(SuppliedVariable(position: position))
  }

  /// Compiles a call of a function, a parameter or a builtin, or returns `nil` if there is none.
  mutating func call(_ signature: FunctionSignature, arguments: [Node]) -> Node? {
    if let (symbol, distance) = find(where: { $0.signature == signature }) {
      guard case .function(_, _, let number) = symbol else {
        usedParameters.insert(signature.name)
        return Node(Parameter(distance: distance))
      }
      return Node(
        Call(number, definition: functions[number], distance: distance, arguments: arguments))
    }
    guard let builtin = Builtin.catalogue[signature] else { return nil }
    if !builtin.isDeterministic { isDeterministic = false }
    return builtin.compile(arguments)
  }

  func message(forUndefinedVariable name: String) -> String {
    if let unsupported = UnsupportedFeature.message(for: "$\(name)") { return unsupported }
    let declared = symbols.compactMap { if case .variable(let name) = $0 { name } else { nil } }
    let nearest = name.nearest(in: declared + suppliedVariables)
    return "$\(name) is not defined" + (nearest.map { ". Did you mean $\($0)?" } ?? "")
  }

  func message(forUndefinedFunction signature: FunctionSignature) -> String {
    if let unsupported = UnsupportedFeature.message(for: signature.name) { return unsupported }
    let known = Set(symbols.compactMap(\.signature)).union(Builtin.catalogue.keys)
    let overloads = known.filter { $0.name == signature.name }.sorted { $0.arity < $1.arity }
    if !overloads.isEmpty {
      let choices = overloads.map(\.description).joined(separator: " or ")
      return "\(signature) is not defined. Did you mean \(choices)? A \";\" separates arguments"
    }
    let nearest = signature.name.nearest(in: known.map(\.name))
    return "\(signature) is not defined" + (nearest.map { ". Did you mean \($0)?" } ?? "")
  }

  private func find(where matches: (Symbol) -> Bool) -> (symbol: Symbol, distance: Int)? {
    var distance = 0
    for symbol in symbols.reversed() {
      if matches(symbol) { return (symbol, distance) }
      if case .function = symbol { continue }
      distance += 1
    }
    return nil
  }
}
