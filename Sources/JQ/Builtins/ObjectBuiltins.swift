import JSON

/// The builtins for keys and entries.
enum ObjectBuiltins {
  static let all: [Builtin] = [
    Builtin("keys_unsorted", keys),
    Builtin("keys") { input, meter throws(Fault) in
      guard let object = input.object else { return try keys(of: input, meter) }
      return try meter.array(meter.comparing { $0.sortedByKey(object) }.map { .string($0.key) })
    },
    Builtin("has", has),
    Builtin("in") { key, container, meter throws(Fault) in try has(container, key, meter) },
    Builtin("to_entries", entries),
    Builtin("from_entries", object),
    Builtin("with_entries", arity: 1) {
      Node.function(entries).piped(into: .map($0[0])).piped(into: .function(object))
    },
    Builtin("INDEX", arity: 1) { index(.elements, by: $0[0]) },
    Builtin("INDEX", arity: 2) { index($0[0], by: $0[1]) },
    Builtin("JOIN", arity: 2) {
      Node(ArrayConstruction(elements: join($0[0], .elements, on: $0[1])))
    },
    Builtin("JOIN", arity: 3) { join($0[0], $0[1], on: $0[2]) },
    Builtin("JOIN", arity: 4) { join($0[0], $0[1], on: $0[2]).piped(into: $0[3]) },
  ]

  private static func keys(of input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch input {
    case .object(let object): try meter.array(object.lazy.map { .string($0.key) })
    case .array(let elements): try meter.array(elements.indices.lazy.map { JSON($0) })
    default: throw Fault(input, "has no keys")
    }
  }

  private static func has(_ container: JSON, _ key: JSON, _ meter: Meter) throws(Fault) -> JSON {
    switch (container, key) {
    case (.object(let object), .string(let name)):
      try meter.scan(name)
      return .bool(object[name] != nil)
    case (.array(let elements), .number(let number)):
      return .bool(elements.indices.contains(number.truncated ?? -1))
    case (.null, _): return false
    default:
      throw Fault("Cannot check whether \(container.typeName) has a \(key.typeName) key")
    }
  }

  private static func entries(of input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    let pairs = try zip(keys(of: input, meter).children(meter), input.children(meter))
    try meter.nest(input)
    try meter.spend(steps: 4 + 2 * pairs.underestimatedCount)
    try meter.build(members: 2 * pairs.underestimatedCount)
    return .array(pairs.map { ["key": $0, "value": $1] })
  }

  private static func object(fromEntries input: JSON, _ meter: Meter) throws(Fault) -> JSON {
    var object = JSON.Object()
    for entry in try input.children(meter) {
      var key = try entry.indexed(by: "key", meter)
      for name in ["Key", "name", "Name"] where !key.isTruthy { key = entry[name] ?? .null }
      try meter.set(key.requireKey(), to: entry["value"] ?? entry["Value"] ?? .null, in: &object)
    }
    return .object(object)
  }

  private static func index(_ rows: Node, by key: Node) -> Node {
    .computation { input, context throws(Fault) in
      var index = JSON.Object()
      try rows.each(input, context) { row throws(Fault) in
        try context.meter.nest(row)
        try key.each(row, context) { key throws(Fault) in
          try context.meter.set(context.meter.text(of: key), to: row, in: &index)
        }
      }
      return .object(index)
    }
  }

  /// Gives each row in an array with what the index has for its key.
  private static func join(_ index: Node, _ rows: Node, on key: Node) -> Node {
    .generator { input, context, emit throws(Fault) in
      let meter = context.meter
      try [index, rows].eachCombination(input.value, context) { pair throws(Fault) in
        var joined: [JSON] = []
        try meter.append(pair[1], to: &joined)
        try key.each(pair[1], context) { key throws(Fault) in
          try meter.append(pair[0].indexed(by: key, meter), to: &joined)
        }
        try emit(input.computed(.array(joined)))
      }
    }
  }
}
