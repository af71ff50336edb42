import JSON

/// `reduce source as pattern (initial; step)`, or with `extract`, the same with `foreach`.
struct Fold: Filter {
  let source: Node
  let pattern: Pattern
  let initial: Node
  let step: Node
  /// Turns each state into results, for `foreach`. If it is `nil`, the last state is the only
  /// result.
  let extract: Node?

  var isSingular: Bool { extract == nil && initial.isSingular }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    try initial.run(input, context) { start throws(Fault) in
      var state = start
      try source.each(input.value, context) { value throws(Fault) in
        try pattern.match(value, context) { bound throws(Fault) in
          try advance(&state, bound, emit)
        }
      }
      if extract == nil { try emit(state) }
    }
  }

  /// The step's last result is the next state, which is null if there is none.
  private func advance(_ state: inout Item, _ context: Context, _ emit: Emit) throws(Fault) {
    if step.isSingular, pattern.isSingular, !state.isTracked {
      guard try step.update(&state.value, context) else {
        state.value = .null
        return
      }
      try extract?.run(state, context, emit)
      return
    }
    var next = state.computed(.null)
    try step.run(state, context) { item throws(Fault) in
      next = item
      try extract?.run(item, context, emit)
    }
    state = next
  }
}
