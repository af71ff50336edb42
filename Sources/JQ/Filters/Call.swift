import JSON

/// A call of a function that the program defines.
struct Call: Filter {
  let function: Int
  /// How many bindings were made between the definition and the call.
  let distance: Int
  let arguments: [Node]
  let isSingular: Bool

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try context.functions[function].run(input, callee(from: context), emit)
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    try context.functions[function].first(input, callee(from: context))
  }

  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    try context.functions[function].update(&value, callee(from: context))
  }

  private func callee(from caller: Context) throws(Fault) -> Context {
    try caller.meter.spend(steps: arguments.count)
    var callee = caller.entering(try caller.scope(at: distance))
    for argument in arguments { callee.bind(.closure(argument, caller.scope)) }
    return callee
  }
}

/// A use of a function's parameter, which runs the argument in the scope of the caller.
struct Parameter: Filter {
  let distance: Int

  var isSingular: Bool { false }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    guard case .closure(let argument, let scope) = try context.scope(at: distance)?.binding else {
      return
    }
    try argument.run(input, context.entering(scope), emit)
  }
}
