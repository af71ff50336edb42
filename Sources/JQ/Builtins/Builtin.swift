import JSON

/// A function that every jq program can call. Each family of them is a type in this folder, and is
/// listed in `families`.
struct Builtin: Sendable {
  private static let families = [
    TypeBuiltins.all, GeneratorBuiltins.all, LoopBuiltins.all, PathBuiltins.all, ArrayBuiltins.all,
    ObjectBuiltins.all,
    SortingBuiltins.all, SearchBuiltins.all, StringBuiltins.all, RegexBuiltins.all,
    DateBuiltins.all, StreamingBuiltins.all,
    MathBuiltins.all, WeirBuiltins.all,
  ]

  static let catalogue = Dictionary(
    uniqueKeysWithValues: families.joined().map { ($0.signature, $0) })

  let signature: FunctionSignature
  var isDeterministic = true
  /// Compiles a call, given as many arguments as the signature has.
  let compile: @Sendable ([Node]) -> Node

  /// A builtin that takes filters as arguments, and runs them as it sees fit.
  init(_ name: String, arity: Int, compile: @escaping @Sendable ([Node]) -> Node) {
    signature = FunctionSignature(name: name, arity: arity)
    self.compile = compile
  }

  /// A builtin that is another name for a filter.
  init(_ name: String, is node: Node) { self.init(name, arity: 0) { _ in node } }

  /// A function of the input.
  init(_ name: String, _ body: @escaping @Sendable (JSON, Meter) throws(Fault) -> JSON) {
    self.init(name, is: .function(body))
  }

  /// A function of the input and of each result of its argument.
  init(_ name: String, _ body: @escaping @Sendable (JSON, JSON, Meter) throws(Fault) -> JSON) {
    self.init(name, arity: 1) { Node(Application(argument: $0[0], body: body)) }
  }

  /// A function of the input and of each pair of results, the first argument changing fastest.
  init(
    _ name: String, _ body: @escaping @Sendable (JSON, JSON, JSON, Meter) throws(Fault) -> JSON
  ) {
    self.init(name, arity: 2) { arguments in
      let slowestFirst = [arguments[1], arguments[0]]
      return .generator(isSingular: arguments.areSingular) { input, context, emit throws(Fault) in
        try slowestFirst.eachCombination(input.value, context) { values throws(Fault) in
          try emit(input.computed(body(input.value, values[1], values[0], context.meter)))
        }
      }
    }
  }
}
