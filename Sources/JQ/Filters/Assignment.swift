import JSON

/// `targets = source`, or with an operation, `targets += source` and the like.
struct Assignment: Filter {
  let targets: Node
  let operation: Operation?
  let source: Node

  var isSingular: Bool { source.isSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try source.each(input.value, context) { operand throws(Fault) in
      var value = input.value
      try assign(operand, in: &value, context)
      try emit(input.computed(value))
    }
  }

  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    guard let operand = try source.first(value, context) else { return false }
    try assign(operand, in: &value, context)
    return true
  }

  private func assign(_ operand: JSON, in value: inout JSON, _ context: Context) throws(Fault) {
    let meter = context.meter
    for path in try targets.paths(value, context) {
      guard let operation else {
        try PathEditor.set(path, to: operand, in: &value, meter)
        continue
      }
      // Dividing two strings is the one operation that adds a level: it makes an array.
      try meter.nest(operation == .divide ? [] : operand, levels: path.count)
      try PathEditor.edit(&value, at: path[...], meter) { target throws(Fault) in
        try operation.apply(to: &target, operand, meter)
        return true
      }
    }
  }
}
