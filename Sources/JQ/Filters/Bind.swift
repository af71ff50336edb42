import JSON

/// `source as pattern | body`
struct Bind: Filter {
  let source: Node
  let pattern: Pattern
  let body: Node

  var isSingular: Bool { source.isSingular && pattern.isSingular && body.isSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try source.each(input.value, context) { value throws(Fault) in
      try pattern.match(value, context) { bound throws(Fault) in try body.run(input, bound, emit) }
    }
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
