import JSON

/// `if condition then consequent else alternative end`. A missing branch has no results.
struct Conditional: TailCalling {
  let condition: Node
  let consequent: Node
  let alternative: Node?

  var isSingular: Bool {
    condition.isSingular && consequent.isSingular && alternative?.isSingular != false
  }

  func runUntilTailCall(_ input: inout Item, _ context: inout Context, _ emit: Emit) throws(Fault)
    -> Node?
  {
    if let (condition, inner) = try condition.singular(in: context) {
      return try branch(for: condition.first(input.value, inner))
    }
    try condition.each(input.value, context) { verdict throws(Fault) in
      try branch(for: verdict)?.run(input, context, emit)
    }
    return nil
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    try branch(for: condition.first(input, context))?.first(input, context)
  }

  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    guard let branch = try branch(for: condition.first(value, context)) else { return false }
    return try branch.update(&value, context)
  }

  private func branch(for verdict: JSON?) -> Node? {
    verdict.flatMap { $0.isTruthy ? consequent : alternative }
  }
}

extension Node {
  static func select(_ condition: Node) -> Node {
    Node(Conditional(condition: condition, consequent: .identity, alternative: nil))
  }
}
