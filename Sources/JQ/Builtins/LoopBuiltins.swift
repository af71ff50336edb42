import JSON

/// The builtins that count and repeat. A loop takes no stack if each round has at most one result.
enum LoopBuiltins {
  static let all: [Builtin] = [
    Builtin("range", arity: 1) { range([.literal(0), $0[0], .literal(1)]) },
    Builtin("range", arity: 2) { range($0 + [.literal(1)]) },
    Builtin("range", arity: 3, compile: range),
    Builtin("recurse", is: Node(Descendants())),
    Builtin("recurse", arity: 1) { recurse($0[0]) },
    Builtin("recurse", arity: 2) { recurse($0[0].piped(into: .select($0[1]))) },
    Builtin("while", arity: 2) {
      Node.select($0[0]).piped(into: recurse($0[1].piped(into: .select($0[0]))))
    },
    Builtin("until", arity: 2) { arguments in
      .generator(isSingular: arguments.areSingular) { input, context, emit throws(Fault) in
        try until(arguments[0], next: arguments[1], input, context, emit)
      }
    },
    Builtin("repeat", arity: 1) { arguments in
      .generator { input, context, emit throws(Fault) in
        while true { try arguments[0].run(input, context, emit) }
      }
    },
    Builtin("walk", arity: 1) { arguments in
      .generator(isSingular: arguments.areSingular) { input, context, emit throws(Fault) in
        try arguments[0].each(walked(input.value, arguments[0], context), context) {
          result throws(Fault) in try emit(input.computed(result))
        }
      }
    },
  ]

  private static func range(_ startEndAndStride: [Node]) -> Node {
    .generator { input, context, emit throws(Fault) in
      try startEndAndStride.eachCombination(input.value, context) { values throws(Fault) in
        guard var next = values[0].number, let end = values[1].number, let stride = values[2].number
        else { throw Fault("Range bounds must be numeric") }
        guard abs(stride.double) > 0 else { return }
        let direction: Order = stride.double > 0 ? .ascending : .descending
        while try context.meter.order(.number(next), .number(end)) == direction {
          try emit(input.computed(.number(next)))
          next = next + stride
        }
      }
    }
  }

  private static func recurse(_ next: Node) -> Node {
    .generator { input, context, emit throws(Fault) in try recurse(next, input, context, emit) }
  }

  private static func recurse(
    _ next: Node, _ input: Item, _ context: Context, _ emit: Emit
  ) throws(Fault) {
    var current: Item? = input
    while let item = current.take() {
      try emit(item)
      try next.run(item, context) { successor throws(Fault) in
        if next.isSingular {
          current = successor
          return
        }
        try recurse(next, successor, context, emit)
      }
    }
  }

  private static func until(
    _ isDone: Node, next: Node, _ input: Item, _ context: Context, _ emit: Emit
  ) throws(Fault) {
    var current: Item? = input
    while let item = current.take() {
      try isDone.each(item.value, context) { verdict throws(Fault) in
        if verdict.isTruthy { return try emit(item) }
        try next.run(item, context) { successor throws(Fault) in
          if isDone.isSingular, next.isSingular {
            current = successor
            return
          }
          try until(isDone, next: next, successor, context, emit)
        }
      }
    }
  }

  /// The value with `change` applied to everything in it, innermost first, but not to itself.
  private static func walked(
    _ value: JSON, _ change: Node, _ context: Context
  ) throws(Fault) -> JSON {
    let meter = context.meter
    try meter.descend()
    switch value {
    case .array(let elements):
      var changed: [JSON] = []
      for element in elements {
        try change.each(walked(element, change, context), context) { result throws(Fault) in
          try meter.append(result, to: &changed)
        }
      }
      return .array(changed)
    case .object(let object):
      var changed = JSON.Object()
      for (key, member) in object {
        guard let result = try change.first(walked(member, change, context), context) else {
          continue
        }
        try meter.nest(result)
        try meter.set(key, to: result, in: &changed)
      }
      return .object(changed)
    default: return value
    }
  }
}
