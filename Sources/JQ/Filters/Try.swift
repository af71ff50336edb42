import JSON

/// `try body catch handler`, or `body?`
struct Try: Filter {
  let body: Node
  var handler: Node?

  var isSingular: Bool { body.isSingular && handler?.isSingular != false }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    // Downstream filters run inside `emit`, and so inside the body's call. Their errors must not be
    // caught here.
    var isEmitting = false
    do throws(Fault) {
      try body.run(input, context) { item throws(Fault) in
        isEmitting = true
        try emit(item)
        isEmitting = false
      }
    } catch {
      if isEmitting { throw error }
      let raised = try error.caught(context.meter)
      try handler?.run(input.computed(raised), context, emit)
    }
  }

  func result(_ input: JSON, _ context: Context) throws(Fault) -> JSON? {
    do {
      return try body.first(input, context)
    } catch {
      let raised = try error.caught(context.meter)
      return try handler?.first(raised, context)
    }
  }
}
