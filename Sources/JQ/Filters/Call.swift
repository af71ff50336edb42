import JSON

/// A function that the program defines.
struct Definition: Sendable {
  /// For each parameter, whether it is written `$name`.
  let takesValue: [Bool]
  /// For each parameter, whether the body may run it as a filter.
  var takesFilter: [Bool]
  /// Its scope ends with a binding for each parameter, and then one for each `$name`.
  var body: Node
}

/// A call of a function that the program defines.
struct Call: TailCalling {
  let isSingular: Bool
  private let function: Int
  /// How many bindings were made between the definition and the call.
  private let distance: Int
  private let arguments: [Node]
  /// The arguments for `$name`.
  private let values: [Node]
  /// Whether every `$name` argument is singular, so that the body runs at most once.
  private let hasOneChoice: Bool

  init(_ function: Int, definition: Definition, distance: Int, arguments: [Node]) {
    self.function = function
    self.distance = distance
    self.arguments = arguments
    values = zip(arguments, definition.takesValue).filter(\.1).map(\.0)
    hasOneChoice = values.areSingular
    isSingular = hasOneChoice && definition.body.isSingular
  }

  func runUntilTailCall(_ input: inout Item, _ context: inout Context, _ emit: Emit) throws(Fault)
    -> Node?
  {
    let body = context.functions[function].body
    if hasOneChoice {
      guard let callee = try callee(on: input.value, from: context) else { return nil }
      context = callee
      return body
    }
    try values.eachCombination(input.value, context) { chosen throws(Fault) in
      var callee = try passingFilters(from: context)
      for value in chosen { callee.bind(.value(value)) }
      try body.run(input, callee, emit)
    }
    return nil
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    guard let callee = try callee(on: input, from: context) else { return nil }
    return try context.functions[function].body.first(input, callee)
  }

  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    guard let callee = try callee(on: value, from: context) else { return false }
    return try context.functions[function].body.update(&value, callee)
  }

  private func callee(on input: JSON, from caller: Context) throws(Fault) -> Context? {
    var callee = try passingFilters(from: caller)
    for argument in values {
      guard let value = try argument.first(input, caller) else { return nil }
      callee.bind(.value(value))
    }
    return callee
  }

  /// Makes the callee's context, with the arguments bound as filters. It captures the caller's
  /// scope only for arguments that the body runs, so that a loop of tail calls takes constant
  /// memory.
  private func passingFilters(from caller: Context) throws(Fault) -> Context {
    try caller.meter.spend(steps: arguments.count + values.count)
    var callee = caller.entering(try caller.scope(at: distance))
    for (argument, isUsed) in zip(arguments, caller.functions[function].takesFilter) {
      if !isUsed {
        callee.bind(.value(.null))
      } else if let distance = argument.parameter, let scope = try caller.scope(at: distance) {
        callee.bind(scope.binding)
      } else {
        callee.bind(.closure(argument, caller.scope))
      }
    }
    guard callee.scope?.height ?? 0 <= Context.Scope.maxHeight else { throw .exhausted(.stack) }
    return callee
  }
}

/// A use of a function's parameter, which runs the argument in the scope of the caller.
struct Parameter: TailCalling {
  let distance: Int

  var isSingular: Bool { false }

  func runUntilTailCall(_ input: inout Item, _ context: inout Context, _ emit: Emit) throws(Fault)
    -> Node?
  {
    guard case .closure(let argument, let scope) = try context.scope(at: distance)?.binding else {
      return nil
    }
    context.scope = scope
    return argument
  }
}
