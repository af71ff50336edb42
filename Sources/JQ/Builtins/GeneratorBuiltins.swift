import JSON

/// The builtins that choose among the results of a filter, or combine them into one.
enum GeneratorBuiltins {
  static let all: [Builtin] = [
    Builtin("empty", is: Node(Comma(branches: []))),
    Builtin("select", arity: 1) { .select($0[0]) },
    Builtin("first", arity: 1) { first(of: $0[0]) },
    Builtin("last", arity: 1) { last(of: $0[0]) },
    Builtin("limit", arity: 2) {
      counted($0[0], $0[1], limit, "limit doesn't support negative count")
    },
    Builtin("skip", arity: 2) {
      counted($0[0], $0[1], skip, "skip doesn't support negative count")
    },
    Builtin("nth", arity: 2) { counted($0[0], $0[1], nth, "nth doesn't support negative indices") },
    Builtin("isempty", arity: 1) { every($0[0].piped(into: .literal(false))) },

    Builtin("any", is: some(.elements)),
    Builtin("any", arity: 1) { some(Node.elements.piped(into: $0[0])) },
    Builtin("any", arity: 2) { some($0[0].piped(into: $0[1])) },
    Builtin("all", is: every(.elements)),
    Builtin("all", arity: 1) { every(Node.elements.piped(into: $0[0])) },
    Builtin("all", arity: 2) { every($0[0].piped(into: $0[1])) },
    Builtin("IN", arity: 1) {
      some(Node(Binary(operation: .equal, left: $0[0], right: .identity)))
    },
    Builtin("IN", arity: 2) { some(Node(Binary(operation: .equal, left: $0[0], right: $0[1]))) },

    Builtin("add", is: sum(of: .elements)),
    Builtin("add", arity: 1) { sum(of: $0[0]) },
  ]

  private static func first(of source: Node) -> Node {
    .generator(isSingular: true) { input, context, emit throws(Fault) in
      try limit(1, source, input, context, emit)
    }
  }

  private static func last(of source: Node) -> Node {
    .generator(isSingular: true) { input, context, emit throws(Fault) in
      var last: Item?
      try source.run(input, context) { last = $0 }
      if let last { try emit(last) }
    }
  }

  private static func counted(
    _ count: Node, _ source: Node,
    _ body: @escaping @Sendable (Double, Node, Item, Context, Emit) throws(Fault) -> Void,
    _ refusal: String
  ) -> Node {
    .generator { input, context, emit throws(Fault) in
      try count.each(input.value, context) { count throws(Fault) in
        guard try context.meter.order(count, 0) != .ascending else { throw Fault(refusal) }
        guard let number = count.double else { throw Fault(count, 1, "cannot be subtracted") }
        try body(number, source, input, context, emit)
      }
    }
  }

  private static func limit(
    _ count: Double, _ source: Node, _ input: Item, _ context: Context, _ emit: Emit
  ) throws(Fault) {
    guard count > 0 else { return }
    var left = count
    try source.runWhile(input, context) { item throws(Fault) in
      try emit(item)
      left -= 1
      return left > 0
    }
  }

  private static func skip(
    _ count: Double, _ source: Node, _ input: Item, _ context: Context, _ emit: Emit
  ) throws(Fault) {
    var left = count
    try source.run(input, context) { item throws(Fault) in
      left -= 1
      if left < 0 { try emit(item) }
    }
  }

  private static func nth(
    _ count: Double, _ source: Node, _ input: Item, _ context: Context, _ emit: Emit
  ) throws(Fault) {
    var left = count
    try source.runWhile(input, context) { item throws(Fault) in
      left -= 1
      if left < 0 { try emit(item) }
      return left >= 0
    }
  }

  private static func some(_ verdicts: Node) -> Node { search(verdicts, for: true) }
  private static func every(_ verdicts: Node) -> Node { search(verdicts, for: false) }

  /// Gives `wanted` as soon as a result has that truth value, and the opposite if none has.
  private static func search(_ verdicts: Node, for wanted: Bool) -> Node {
    .computation { input, context throws(Fault) in
      var verdict = !wanted
      try verdicts.runWhile(Item(input), context) {
        verdict = $0.value.isTruthy
        return verdict != wanted
      }
      return .bool(verdict)
    }
  }

  private static func sum(of terms: Node) -> Node {
    .computation { input, context throws(Fault) in
      var sum = JSON.null
      try terms.each(input, context) { term throws(Fault) in
        try Arithmetic.add(term, to: &sum, context.meter)
      }
      return sum
    }
  }
}
