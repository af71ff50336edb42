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
        try value.set(path, to: operand, meter)
        continue
      }
      // Dividing two strings is the one operation that adds a level: it makes an array.
      try meter.nest(operation == .divide ? [] : operand, levels: path.count)
      try value.edit(at: path[...], meter) { target throws(Fault) in
        try operation.apply(to: &target, operand, meter)
        return true
      }
    }
  }
}

/// `targets |= change`. A target for which there is no result is deleted.
struct Modification: Computation {
  let targets: Node
  let change: Node
  /// What is added, if the change is `. + addend`.
  private let addend: Node?

  init(targets: Node, change: Node) {
    self.targets = targets
    self.change = change
    let sum = (change.filter as? Binary).flatMap { $0.operation == .add ? $0 : nil }
    addend = sum?.left === Node.identity ? sum?.right : nil
  }

  func compute(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    var value = input
    return try update(&value, context) ? value : nil
  }

  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    var toDelete: [[JSON]] = []
    for path in try targets.paths(value, context) {
      let isKept = try value.edit(at: path[...], context.meter) { target throws(Fault) in
        try apply(to: &target, depth: path.count, context)
      }
      if !isKept { toDelete.append(path) }
    }
    if !toDelete.isEmpty { try value.delete(toDelete, context.meter) }
    return true
  }

  private func apply(to target: inout JSON, depth: Int, _ context: Context) throws(Fault) -> Bool {
    guard let addend else {
      let hasResult = try change.update(&target, context)
      try context.meter.nest(target, levels: depth)
      return hasResult
    }
    // Measuring only what is added keeps a loop that appends linear.
    guard let operand = try addend.first(target, context) else { return false }
    try context.meter.nest(operand, levels: depth)
    try target.add(operand, context.meter)
    return true
  }
}
