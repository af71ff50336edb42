import JSON

/// `preferred // fallback`
struct Alternative: TailCalling {
  let preferred: Node
  let fallback: Node

  var isSingular: Bool { preferred.isSingular && fallback.isSingular }

  func runUntilTailCall(_ input: inout Item, _ context: inout Context, _ emit: Emit) throws(Fault)
    -> Node?
  {
    var hasResult = false
    try preferred.run(input, context) { item throws(Fault) in
      guard item.value.isTruthy else { return }
      hasResult = true
      try emit(item)
    }
    return hasResult ? nil : fallback
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    if let value = try preferred.first(input, context), value.isTruthy { return value }
    return try fallback.first(input, context)
  }
}
