import JSON

/// Takes one result, and returns when it wants the next.
typealias Emit = (Item) throws(Fault) -> Void

/// A piece of a program: it turns an input into any number of results. Run it through a `Node`.
protocol Filter: Sendable {
  /// Whether it never has more than one result. Most programs are singular, and can then use the
  /// faster `result` and `update` in place of `run`.
  var isSingular: Bool { get }

  /// Passes each result to `emit` in turn, and keeps track of paths.
  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault)

  /// Like `run`, but it may stop before its last step and return the node for that, after setting
  /// `input` and `context` for it. The caller runs that node in a loop, so a tail call takes no
  /// stack.
  func runUntilTailCall(_ input: inout Item, _ context: inout Context, _ emit: Emit) throws(Fault)
    -> Node?

  /// Returns the one result, if there is one. It is called only on a singular filter.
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

/// A filter that ends by running another, and so implements `runUntilTailCall` rather than `run`.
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
