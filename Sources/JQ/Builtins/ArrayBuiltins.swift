import Core
import JSON

/// The builtins that take from arrays and reshape them.
enum ArrayBuiltins {
  static let all: [Builtin] = [
    Builtin("first", is: Node(Field(key: 0))),
    Builtin("last", is: Node(Field(key: -1))),
    Builtin("nth", arity: 1) { Node(Index(target: .identity, key: $0[0], isOptional: false)) },
    Builtin("map", arity: 1) { .map($0[0]) },
    Builtin("map_values", arity: 1) { Node(Modification(targets: .elements, change: $0[0])) },
    Builtin("reverse") { input, meter throws(Fault) in
      try meter.array(input.elements(meter).reversed())
    },
    Builtin("flatten") { input, meter throws(Fault) in try flatten(input, .infinity, meter) },
    Builtin("flatten") { input, depth, meter throws(Fault) in
      guard try meter.order(depth, 0) != .ascending else {
        throw Fault("flatten depth must not be negative")
      }
      guard let levels = depth.double else { throw Fault(depth, 1, "cannot be subtracted") }
      return try flatten(input, levels, meter)
    },
    Builtin("transpose", transpose),
    Builtin("combinations", is: combinations),
    Builtin("combinations", arity: 1) {
      let copies = Application(argument: $0[0]) { input, count, meter throws(Fault) in
        try meter.nest(input)
        guard let bound = count.double else { throw Fault("Range bounds must be numeric") }
        let count = JSON.Number(bound.rounded(.up)).truncated ?? 0
        return try meter.array(repeatElement(input, count: max(0, count)))
      }
      return Node(copies).piped(into: combinations)
    },
  ]

  private static func flatten(_ input: JSON, _ depth: Double, _ meter: Meter) throws(Fault) -> JSON
  {
    var flat: [JSON] = []
    func add(childrenOf container: JSON, depth: Double) throws(Fault) {
      for child in try container.children(meter) {
        if child.array != nil, depth != 0 {
          try add(childrenOf: child, depth: depth - 1)
        } else {
          try meter.build(elements: 1)
          flat.append(child)
        }
      }
    }
    try add(childrenOf: input, depth: depth)
    return .array(flat)
  }

  private static func transpose(_ input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    let rows = try input.children(meter).map { row throws(Fault) in
      try row.elements(meter)
    }
    let width = rows.map(\.count).max() ?? 0
    try meter.build(elements: width.saturatingMultiplied(by: rows.count + 2))
    return .array(
      (0..<width).map { column in .array(rows.map { column < $0.count ? $0[column] : .null }) })
  }

  /// Emits every way to pick one element from each array. The last array changes fastest.
  private static let combinations = Node.generator { input, context, emit throws(Fault) in
    let meter = context.meter
    let choices = try input.value.elements(meter).map { row throws(Fault) in
      try meter.spend(steps: 1)
      return try row.children(meter)
    }
    if choices.contains(where: \.isEmpty) { return }
    var picks = choices.map { _ in 0 }
    while true {
      try meter.spend(steps: 1)
      try emit(input.computed(meter.array(zip(choices, picks).map { $0[$1] })))
      guard let row = picks.indices.last(where: { picks[$0] + 1 < choices[$0].count }) else {
        return
      }
      picks[row] += 1
      for later in picks.indices.dropFirst(row + 1) { picks[later] = 0 }
    }
  }
}
