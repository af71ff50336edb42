import JSON

/// Takes one result, and returns when it wants the next.
typealias Emit = (Item) throws(Fault) -> Void

/// A piece of a program: it turns an input into any number of results. Run it through a `Node`.
protocol Filter: Sendable {
  /// Whether there is never more than one result. Most of what people write is like that.
  var isSingular: Bool { get }

  /// The general way: hands over each result in turn, and keeps track of paths.
  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault)

  /// The same, but it may leave its last results to a node that it returns, with that node's input
  /// and context. Running that node then takes no more stack, so a call in last place can loop.
  func runUntilTailCall(_ input: inout Item, _ context: inout Context, _ emit: Emit) throws(Fault)
    -> Node?

  /// The direct way, which only a singular filter is asked for.
  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON?

  /// Replaces a value with its result, or returns false if there is none. Only a singular filter is
  /// asked. Changing the value in place keeps a loop that grows an array or object linear.
  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool
}

extension Filter {
  func runUntilTailCall(_ input: inout Item, _ context: inout Context, _ emit: Emit) throws(Fault)
    -> Node?
  {
    try run(input, context, emit)
    return nil
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    var result: JSON?
    try run(Item(input), context) { result = $0.value }
    return result
  }

  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    guard let result = try result(value, context) else { return false }
    value = result
    return true
  }
}

/// A filter that is written as `runUntilTailCall`, because it ends by running another.
protocol TailCalling: Filter {}

extension TailCalling {
  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    var input = input
    var context = context
    try runUntilTailCall(&input, &context, emit)?.run(input, context, emit)
  }
}

/// A singular filter whose result is a new value, so that it has no path.
protocol Computation: Filter {
  func compute(_ input: JSON, _ context: Context) throws(Fault) -> JSON?
}

extension Computation {
  var isSingular: Bool { true }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    try compute(input, context)
  }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    if let result = try compute(input.value, context) { try emit(input.computed(result)) }
  }
}
