import JSON

/// A builtin that applies a regular expression to its input, once for each pattern and set of flags
/// that its arguments give.
struct Matching: Filter {
  /// The arguments of the builtin. jq's builtins differ in which one changes fastest if both have
  /// several results.
  enum Arguments {
    /// A pattern, or `[pattern, flags]`.
    case combined(Node)
    case flagsFastest(pattern: Node, flags: Node)
    case patternFastest(pattern: Node, flags: Node)
  }

  typealias Body = @Sendable (Matcher, Context, (JSON) throws(Fault) -> Void) throws(Fault) -> Void

  let isSingular: Bool
  private let arguments: Arguments
  /// Compiled with the program, if the arguments are constants that compile well and quickly.
  private let constant: Regex?
  private let body: Body

  /// `isSingular` says whether `body` gives at most one result.
  init(_ arguments: Arguments, isSingular: Bool = false, body: @escaping Body) {
    let nodes = arguments.slowestFirst
    self.isSingular = isSingular && nodes.areSingular
    self.arguments = arguments
    self.body = body
    let values = nodes.compactMap(\.constant)
    let source = values.count == nodes.count ? try? arguments.source(from: values) : nil
    constant = source.flatMap { source in
      let cost = RegexCost(source)
      return cost.isLinear ? try? Regex(source, cost: cost) : nil
    }
  }

  func run(_ input: Item, _ context: Context, _ emit: Emit) throws(Fault) {
    func apply(_ regex: () throws(Fault) -> Regex) throws(Fault) {
      let text = try input.value.requireString("cannot be matched, as it is not a string")
      try body(Matcher(regex(), in: text, context.meter), context) { result throws(Fault) in
        try emit(input.computed(result))
      }
    }
    if let constant { return try apply { constant } }
    try arguments.slowestFirst.eachCombination(input.value, context) { values throws(Fault) in
      try apply { () throws(Fault) in
        try context.evaluator.regexes.regex(for: arguments.source(from: values), context.meter)
      }
    }
  }
}

extension Matching.Arguments {
  fileprivate var slowestFirst: [Node] {
    switch self {
    case .combined(let argument): [argument]
    case .flagsFastest(let pattern, let flags): [pattern, flags]
    case .patternFastest(let pattern, let flags): [flags, pattern]
    }
  }

  fileprivate func source(from values: [JSON]) throws(Fault) -> RegexSource {
    switch self {
    case .combined: try RegexSource(patternAndFlags: values[0])
    case .flagsFastest: try RegexSource(pattern: values[0], flags: values[1])
    case .patternFastest: try RegexSource(pattern: values[1], flags: values[0])
    }
  }
}
