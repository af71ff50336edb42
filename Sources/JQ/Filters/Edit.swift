import JSON

/// A builtin that changes its input in place, once for each choice of its arguments' results.
struct Edit: Filter {
  /// The first changes most slowly.
  let arguments: [Node]
  let change: @Sendable (inout JSON, _ arguments: [JSON], Context) throws(Fault) -> Void

  var isSingular: Bool { arguments.areSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try arguments.eachCombination(input.value, context) { chosen throws(Fault) in
      var value = input.value
      try change(&value, chosen, context)
      try emit(input.computed(value))
    }
  }

  func update(_ value: inout JSON, _ context: Context) throws(Fault) -> Bool {
    var chosen: [JSON] = []
    for argument in arguments {
      guard let result = try argument.first(value, context) else { return false }
      chosen.append(result)
    }
    try change(&value, chosen, context)
    return true
  }
}
