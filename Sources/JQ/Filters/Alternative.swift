import JSON

/// `preferred // fallback`
struct Alternative: Filter {
  let preferred: Node
  let fallback: Node

  var isSingular: Bool { preferred.isSingular && fallback.isSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    var hasResult = false
    try preferred.run(input, context) { item throws(Fault) in
      guard item.value.isTruthy else { return }
      hasResult = true
      try emit(item)
    }
    if !hasResult { try fallback.run(input, context, emit) }
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    if let value = try preferred.first(input, context), value.isTruthy { return value }
    return try fallback.first(input, context)
  }
}
