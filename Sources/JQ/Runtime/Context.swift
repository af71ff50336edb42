import JSON

/// Everything that a filter can see besides its input: variables, functions and the meter.
struct Context {
  /// What a name in the program stands for.
  enum Binding {
    case value(JSON)
    /// A function's argument, with the scope of the call that passed it.
    case closure(Node, Scope?)
    case label(Int)
  }

  /// A binding and those outside it. The parser resolves each name to a distance along the chain.
  final class Scope {
    /// Freeing a chain of scopes recurses. Tail calls take no stack, so without this limit they
    /// could build a chain long enough to overflow it.
    static let maxHeight = 4096

    let binding: Binding
    let outer: Scope?
    /// The length of the longest chain of scopes that this keeps alive.
    let height: Int

    init(_ binding: Binding, outer: Scope?) {
      self.binding = binding
      self.outer = outer
      let captured = if case .closure(_, let scope?) = binding { scope.height } else { 0 }
      height = 1 + max(captured, outer?.height ?? 0)
    }
  }

  let evaluator: Evaluator
  /// The values of the variables that the program was compiled with.
  let variables: [JSON]
  /// The program's functions. Calls go by number, so recursion makes no cycle.
  let functions: [Definition]
  var scope: Scope?

  var meter: Meter { evaluator.meter }

  mutating func bind(_ binding: Binding) { scope = Scope(binding, outer: scope) }

  func binding(_ binding: Binding) -> Context { entering(Scope(binding, outer: scope)) }

  func entering(_ scope: Scope?) -> Context {
    var context = self
    context.scope = scope
    return context
  }

  func scope(at distance: Int) throws(Fault) -> Scope? {
    try meter.spend(steps: distance / 4)
    return (0..<distance).reduce(scope) { scope, _ in scope?.outer }
  }
}
