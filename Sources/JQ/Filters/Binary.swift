import JSON

/// Arithmetic or a comparison. As in jq, the right side is evaluated first.
struct Binary: Filter {
  let operation: Operation
  let left: Node
  let right: Node

  var isSingular: Bool { left.isSingular && right.isSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try right.each(input.value, context) { operand throws(Fault) in
      try left.each(input.value, context) { value throws(Fault) in
        var value = value
        try operation.apply(to: &value, operand, context.meter)
        try emit(input.computed(value))
      }
    }
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    guard let operand = try right.first(input, context), var value = try left.first(input, context)
    else { return nil }
    try operation.apply(to: &value, operand, context.meter)
    return value
  }

  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    guard let operand = try right.first(value, context), try left.update(&value, context) else {
      return false
    }
    try operation.apply(to: &value, operand, context.meter)
    return true
  }
}
