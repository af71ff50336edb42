import JSON

/// `.name` or `.[0]`: an index that is known when compiling.
struct Field: Filter {
  let key: JSON

  var isSingular: Bool { true }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try emit(input.child(input.value.indexed(by: key, context.meter), at: key, context.meter))
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    try input.indexed(by: key, context.meter)
  }
}

/// `target[key]`, where the key is computed from the same input as the target.
struct Index: Filter {
  let target: Node
  let key: Node
  /// `target[key]?` forgives the indexing, but not the target or the key.
  let isOptional: Bool

  var isSingular: Bool { target.isSingular && key.isSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try key.each(input.value, context) { key throws(Fault) in
      try target.run(input, context) { target throws(Fault) in
        guard let child = try lookUp(key, in: target.value, context.meter) else { return }
        try emit(target.child(child, at: key, context.meter))
      }
    }
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    guard let key = try key.first(input, context), let target = try target.first(input, context)
    else { return nil }
    return try lookUp(key, in: target, context.meter)
  }

  private func lookUp(_ key: JSON, in target: JSON, _ meter: Meter) throws(Fault) -> JSON? {
    do {
      return try target.indexed(by: key, meter)
    } catch {
      guard isOptional else { throw error }
      _ = try error.caught(meter)
      return nil
    }
  }
}

/// `.[]`, or `.[]?`
struct Iterate: Filter {
  var isOptional = false

  var isSingular: Bool { false }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    if isOptional, !input.value.isContainer { return }
    try input.eachChild(context.meter, emit)
  }
}
