import JSON

/// The builtins that treat paths as values.
enum PathBuiltins {
  static let all: [Builtin] = [
    Builtin("path", arity: 1) { paths(of: $0[0]) },
    Builtin("paths", is: paths(of: contents)),
    Builtin("paths", arity: 1) { paths(of: contents.piped(into: .select($0[0]))) },
    Builtin("getpath", arity: 1) { follow($0[0]) },
    Builtin("setpath", arity: 2) {
      Node(
        Edit(arguments: [$0[1], $0[0]]) { value, arguments, context throws(Fault) in
          try PathEditor.set(
            arguments[1].requirePath(), to: arguments[0], in: &value, context.meter)
        })
    },
    Builtin("delpaths", arity: 1) {
      Node(
        Edit(arguments: $0) { value, arguments, context throws(Fault) in
          try PathDeleter.delete(
            paths(in: arguments[0], context.meter), from: &value, context.meter)
        })
    },
    Builtin("del", arity: 1) { targets in
      Node(
        Edit(arguments: []) { value, _, context throws(Fault) in
          try PathDeleter.delete(targets[0].paths(value, context), from: &value, context.meter)
        })
    },
    Builtin("pick", arity: 1) { arguments in
      .computation { input, context throws(Fault) in
        var result = JSON.null
        try arguments[0].run(Item(input, origin: .path([])), context) { item throws(Fault) in
          try PathEditor.set(item.path(), to: item.value, in: &result, context.meter)
        }
        return result
      }
    },
  ]

  private static let contents = Node(Descendants(includesInput: false))

  private static func paths(of targets: Node) -> Node {
    .generator(isSingular: targets.isSingular) { input, context, emit throws(Fault) in
      try targets.eachPath(input.value, context) { path throws(Fault) in
        for key in path { try context.meter.nest(key) }
        try emit(input.computed(.array(path)))
      }
    }
  }

  private static func paths(in list: JSON, _ meter: Meter) throws(Fault) -> [[JSON]] {
    guard list.array != nil else { throw Fault("Paths must be specified as an array") }
    return try list.children(meter).map { path throws(Fault) in
      guard path.array != nil else {
        throw Fault("Path must be specified as array, not \(path.typeName)")
      }
      return try path.requirePath()
    }
  }

  private static func follow(_ paths: Node) -> Node {
    .generator(isSingular: paths.isSingular) { input, context, emit throws(Fault) in
      let meter = context.meter
      try paths.each(input.value, context) { path throws(Fault) in
        var item = input
        for key in try path.requirePath() {
          try meter.spend(steps: 1)
          item = try item.child(at: key, meter)
        }
        try emit(item)
      }
    }
  }
}
