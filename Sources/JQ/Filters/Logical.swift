import JSON

/// `left and right`, or `left or right`
struct Logical: Filter {
  /// The value of the left side that decides the result alone: true for `or`, false for `and`.
  let shortCircuitsOn: Bool
  let left: Node
  let right: Node

  var isSingular: Bool { left.isSingular && right.isSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try left.each(input.value, context) { first throws(Fault) in
      if first.isTruthy == shortCircuitsOn {
        return try emit(input.computed(.bool(shortCircuitsOn)))
      }
      try right.each(input.value, context) { second throws(Fault) in
        try emit(input.computed(.bool(second.isTruthy)))
      }
    }
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    guard let first = try left.first(input, context) else { return nil }
    if first.isTruthy == shortCircuitsOn { return .bool(shortCircuitsOn) }
    return try right.first(input, context).map { .bool($0.isTruthy) }
  }
}
