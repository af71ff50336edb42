import JSON

/// `targets |= change`. A target for which there is no result is deleted.
struct Modification: Computation {
  let targets: Node
  let change: Node
  /// The right side, if the change is `. + addend`. That case is done in place.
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
      let isKept = try PathEditor.edit(&value, at: path[...], context.meter) {
        target throws(Fault) in
        try apply(to: &target, depth: path.count, context)
      }
      if !isKept { toDelete.append(path) }
    }
    if !toDelete.isEmpty { try PathDeleter.delete(toDelete, from: &value, context.meter) }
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
    try Arithmetic.add(operand, to: &target, context.meter)
    return true
  }
}
