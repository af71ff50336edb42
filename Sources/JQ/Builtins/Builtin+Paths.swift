import JSON

// Paths as values.
extension Builtin {
  static let pathBuiltins: [Builtin] = [
    Builtin("path", arity: 1) { paths(of: $0[0]) },
    Builtin("paths", is: paths(of: contents)),
    Builtin("paths", arity: 1) { paths(of: contents.piped(into: .select($0[0]))) },
    Builtin("getpath", arity: 1) { follow($0[0]) },
    Builtin("setpath") { input, path, value, meter throws(Fault) in
      var result = input
      try result.set(path.requirePath(), to: value, meter)
      return result
    },
    Builtin("delpaths") { input, paths, meter throws(Fault) in
      guard let paths = paths.array else { throw Fault("Paths must be specified as an array") }
      try meter.spend(steps: paths.count)
      var result = input
      try result.delete(paths.map { path throws(Fault) in try path.requirePath() }, meter)
      return result
    },
    Builtin("del", arity: 1) { arguments in
      .computation { input, context throws(Fault) in
        var result = input
        try result.delete(arguments[0].paths(input, context), context.meter)
        return result
      }
    },
    Builtin("pick", arity: 1) { arguments in
      .computation { input, context throws(Fault) in
        var result = JSON.null
        try arguments[0].run(Item(input, origin: .path([])), context) { item throws(Fault) in
          try result.set(item.path(), to: item.value, context.meter)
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

  private static func follow(_ paths: Node) -> Node {
    .generator(isSingular: paths.isSingular) { input, context, emit throws(Fault) in
      let meter = context.meter
      try paths.each(input.value, context) { path throws(Fault) in
        var item = input
        for key in try path.requirePath() {
          try meter.spend(steps: 1)
          item = try item.child(item.value.indexed(by: key, meter), at: key, meter)
        }
        try emit(item)
      }
    }
  }
}
