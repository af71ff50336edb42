import JSON

/// The builtins for regular expressions.
enum RegexBuiltins {
  static let all: [Builtin] =
    [("test", test), ("match", match), ("capture", capture)].flatMap { name, make in
      [
        Builtin(name, arity: 1) { make(.combined($0[0])) },
        Builtin(name, arity: 2) { make(.patternFastest(pattern: $0[0], flags: $0[1])) },
      ]
    } + [
      Builtin("scan", arity: 1) { scan($0[0], flags: noFlags) },
      Builtin("scan", arity: 2) { scan($0[0], flags: $0[1]) },
      Builtin("split", arity: 2) { split($0[0], flags: $0[1]) },
      Builtin("splits", arity: 1) { split($0[0], flags: noFlags).piped(into: .elements) },
      Builtin("splits", arity: 2) { split($0[0], flags: $0[1]).piped(into: .elements) },
      Builtin("sub", arity: 2) { replace($0[0], with: $0[1], flags: noFlags, all: false) },
      Builtin("sub", arity: 3) { replace($0[0], with: $0[1], flags: $0[2], all: false) },
      Builtin("gsub", arity: 2) { replace($0[0], with: $0[1], flags: noFlags, all: true) },
      Builtin("gsub", arity: 3) { replace($0[0], with: $0[1], flags: $0[2], all: true) },
    ]

  private static let noFlags = Node.literal(.null)

  @Sendable private static func test(_ arguments: Matching.Arguments) -> Node {
    Node(
      Matching(arguments, isSingular: true) { matcher, _, emit throws(Fault) in
        try emit(.bool(matcher.first() != nil))
      })
  }

  @Sendable private static func match(_ arguments: Matching.Arguments) -> Node {
    Node(
      Matching(arguments) { matcher, _, emit throws(Fault) in
        var counter = Matcher.CodePointCounter()
        try matcher.each(isGlobal: matcher.regex.flags.contains(.global)) { match throws(Fault) in
          try emit(matcher.description(of: match, &counter))
        }
      })
  }

  @Sendable private static func capture(_ arguments: Matching.Arguments) -> Node {
    Node(
      Matching(arguments) { matcher, _, emit throws(Fault) in
        try matcher.each(isGlobal: matcher.regex.flags.contains(.global)) { match throws(Fault) in
          try emit(matcher.namedGroups(of: match))
        }
      })
  }

  private static func scan(_ pattern: Node, flags: Node) -> Node {
    Node(
      Matching(.flagsFastest(pattern: pattern, flags: flags)) { matcher, _, emit throws(Fault) in
        try matcher.each(isGlobal: true) { match throws(Fault) in
          if match.groups.isEmpty { return try emit(matcher.text(of: match.whole)) }
          try emit(matcher.meter.array(match.groups.map(matcher.text)))
        }
      })
  }

  private static func split(_ pattern: Node, flags: Node) -> Node {
    let arguments = Matching.Arguments.flagsFastest(pattern: pattern, flags: flags)
    return Node(
      Matching(arguments, isSingular: true) { matcher, _, emit throws(Fault) in
        var pieces: [JSON] = []
        let rest = try matcher.eachGap(isGlobal: true) { gap, _ throws(Fault) in
          try matcher.meter.append(gap, to: &pieces)
        }
        try matcher.meter.append(rest, to: &pieces)
        try emit(.array(pieces))
      })
  }

  /// `sub` and `gsub`. If `text` has several results, the nth output uses the nth for every match.
  private static func replace(_ pattern: Node, with text: Node, flags: Node, all: Bool) -> Node {
    let arguments = Matching.Arguments.flagsFastest(pattern: pattern, flags: flags)
    return Node(
      Matching(arguments, isSingular: text.isSingular) { matcher, context, emit throws(Fault) in
        var results: [JSON] = []
        let isGlobal = all || matcher.regex.flags.contains(.global)
        let rest = try matcher.eachGap(isGlobal: isGlobal) { gap, match throws(Fault) in
          var position = 0
          try text.each(matcher.namedGroups(of: match), context) { replacement throws(Fault) in
            if position == results.count { try context.meter.append("", to: &results) }
            try Arithmetic.add(gap, to: &results[position], context.meter)
            try Arithmetic.add(replacement, to: &results[position], context.meter)
            position += 1
          }
        }
        if results.isEmpty { return try emit(matcher.text(of: matcher.subject.indices)) }
        for position in results.indices {
          try Arithmetic.add(rest, to: &results[position], context.meter)
          try emit(results[position])
        }
      })
  }
}

extension Matcher {
  /// Visits each match with the text between it and the one before, and returns the rest.
  fileprivate func eachGap(
    isGlobal: Bool, _ body: (JSON, Match) throws(Fault) -> Void
  ) throws(Fault) -> JSON {
    var end = 0
    try each(isGlobal: isGlobal) { match throws(Fault) in
      try body(text(of: end..<max(end, match.whole.lowerBound)), match)
      end = match.whole.upperBound
    }
    return try text(of: end..<subject.count)
  }
}
