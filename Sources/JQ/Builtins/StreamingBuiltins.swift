import JSON

/// The builtins for jq's streaming form of a value: `[path, leaf]` for each leaf, and `[path]`
/// after the last element of each container.
enum StreamingBuiltins {
  static let all: [Builtin] = [
    Builtin(
      "tostream",
      is: .generator { input, context, emit throws(Fault) in
        var path: [JSON] = []
        try eachEvent(of: input.value, at: &path, context.meter) { event throws(Fault) in
          try emit(input.computed(event))
        }
      }),
    Builtin("fromstream", arity: 1) { assemble($0[0]) },
    Builtin("truncate_stream", arity: 1) { truncate($0[0]) },
  ]

  private static func eachEvent(
    of value: JSON, at path: inout [JSON], _ meter: Meter, _ body: (JSON) throws(Fault) -> Void
  ) throws(Fault) {
    try meter.descend()
    try meter.build(elements: 2)
    let count = value.array?.count ?? value.object?.count ?? 0
    guard count > 0 else { return try body([meter.array(path), value]) }
    for position in 0..<count {
      let member = value.object?[position]
      path.append(member.map { .string($0.key) } ?? JSON(position))
      try eachEvent(of: member?.value ?? value.array?[position] ?? .null, at: &path, meter, body)
      if position == count - 1 { try body([meter.array(path)]) }
      path.removeLast()
    }
  }

  private static func assemble(_ events: Node) -> Node {
    .generator { input, context, emit throws(Fault) in
      let meter = context.meter
      var value = JSON.null
      try events.each(input.value, context) { event throws(Fault) in
        let path = try event.indexed(by: 0, meter)
        let isLeaf = event.array?.count == 2
        if isLeaf {
          try PathEditor.set(path.requirePath(), to: event.indexed(by: 1, meter), in: &value, meter)
        }
        if try path.length(meter) == (isLeaf ? 0 : 1) { try emit(input.computed(value.take())) }
      }
    }
  }

  /// The input says how many keys to drop from each path.
  private static func truncate(_ events: Node) -> Node {
    .generator { input, context, emit throws(Fault) in
      let depth = input.value
      let meter = context.meter
      try events.each(.null, context) { event throws(Fault) in
        let path = try event.indexed(by: 0, meter)
        guard try meter.order(path.length(meter), depth) == .descending else { return }
        var event = event
        try PathEditor.set(
          [0], to: path.indexed(by: ["start": depth, "end": .null], meter), in: &event, meter)
        try emit(input.computed(event))
      }
    }
  }
}
