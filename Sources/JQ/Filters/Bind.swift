import JSON

/// `source as pattern | body`
struct Bind: TailCalling {
  let source: Node
  let pattern: Pattern
  let body: Node

  var isSingular: Bool { source.isSingular && pattern.isSingular && body.isSingular }

  func runUntilTailCall(_ input: inout Item, _ context: inout Context, _ emit: Emit) throws(Fault)
    -> Node?
  {
    if pattern.isSingular, let (source, inner) = try source.singular(in: context) {
      guard let value = try source.first(input.value, inner) else { return nil }
      context = try pattern.binding(value, in: context)
      return body
    }
    try source.each(input.value, context) { value throws(Fault) in
      try pattern.match(value, context) { bound throws(Fault) in try body.run(input, bound, emit) }
    }
    return nil
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    guard let bound = try bound(input, context) else { return nil }
    return try body.first(input, bound)
  }

  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    guard let bound = try bound(value, context) else { return false }
    return try body.update(&value, bound)
  }

  private func bound(_ input: JSON, _ context: Context) throws(Fault) -> Context? {
    guard let value = try source.first(input, context) else { return nil }
    return try pattern.binding(value, in: context)
  }
}
