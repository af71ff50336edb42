import JSON

// Filters that are written as closures, which is how most builtins are.
extension Node {
  static func function(_ body: @escaping @Sendable (JSON, Meter) throws(Fault) -> JSON) -> Node {
    Node(Function(body: body))
  }

  /// A filter with at most one result, which may run other filters.
  static func computation(
    _ body: @escaping @Sendable (JSON, Context) throws(Fault) -> JSON?
  ) -> Node {
    Node(Computed(body: body))
  }

  static func generator(
    isSingular: Bool = false,
    _ body: @escaping @Sendable (Item, Context, Emit) throws(Fault) -> Void
  ) -> Node {
    Node(Generator(isSingular: isSingular, body: body))
  }
}

private struct Function: Computation {
  let body: @Sendable (JSON, Meter) throws(Fault) -> JSON

  func compute(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    try body(input, context.meter)
  }
}

private struct Computed: Computation {
  let body: @Sendable (JSON, Context) throws(Fault) -> JSON?

  func compute(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    try body(input, context)
  }
}

private struct Generator: Filter {
  let isSingular: Bool
  let body: @Sendable (Item, Context, Emit) throws(Fault) -> Void

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try body(input, context, emit)
  }
}

/// A function of the input and of each result of an argument.
struct Application: Filter {
  let argument: Node
  let body: @Sendable (JSON, JSON, Meter) throws(Fault) -> JSON

  var isSingular: Bool { argument.isSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try argument.each(input.value, context) { argument throws(Fault) in
      try emit(input.computed(body(input.value, argument, context.meter)))
    }
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    guard let argument = try argument.first(input, context) else { return nil }
    return try body(input, argument, context.meter)
  }
}
