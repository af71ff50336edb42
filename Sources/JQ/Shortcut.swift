import Core
import JSON

/// A fast path for a program that reads its input only as `.name`, as most filters and maps do.
///
/// It runs on the input's text and parses only those members. It leaves what is done with them to
/// the program's own nodes and operations, so that the language is not implemented twice.
///
/// A program that builds an object has its result written as text. That is also possible when the
/// input is parsed already, and the program may then read it in any way.
final class Shortcut: Sendable {
  /// Each number is an index: into the finder's places, into the variables, or into `literals`,
  /// `terms` or `nodes`.
  private enum Term {
    case member(Int)
    case variable(Int)
    case literal(Int)
    /// This and `node` occur only for parsed input.
    case input
    case node(Int)
    case piped(Int, intoNode: Int)
    case binary(Operation, Int, Int)
    case logical(shortCircuitsOn: Bool, Int, Int)
  }

  private struct Member {
    /// The text before the value: a brace or a comma, the key, and a colon.
    let label: [UInt8]
    let term: Int
  }

  private let finder: MemberFinder
  private let terms: [Term]
  private let literals: [JSON]
  private let nodes: [Node]
  private let functions: [Definition]
  /// Set if the program builds an object. Otherwise its result is the last term's.
  private let members: [Member]?

  init?(_ main: Node, functions: [Definition], forParsedInput isInputParsed: Bool = false) {
    guard main.isSingular else { return nil }
    var builder = Builder(isInputParsed: isInputParsed)
    if let plain = (main.filter as? ObjectConstruction)?.plainMembers, !plain.isEmpty {
      var members: [Member] = []
      for (key, node) in plain {
        guard let term = builder.add(node) else { return nil }
        let label = (members.isEmpty ? "{" : ",").utf8 + JSON.string(key).encoded + ":".utf8
        members.append(Member(label: label, term: term))
      }
      self.members = members
    } else {
      guard !isInputParsed, builder.add(main) != nil else { return nil }
      members = nil
    }
    finder = builder.finder
    terms = builder.terms
    literals = builder.literals
    nodes = builder.nodes
    self.functions = functions
  }

  var givesText: Bool { members != nil }

  private struct Builder {
    /// How many more terms there may be. It bounds the recursion here and when they are evaluated.
    private var room = 64
    private let isInputParsed: Bool

    var finder = MemberFinder()
    var terms: [Term] = []
    var literals: [JSON] = []
    var nodes: [Node] = []

    init(isInputParsed: Bool) { self.isInputParsed = isInputParsed }

    mutating func add(_ node: Node) -> Int? {
      room -= 1
      guard room >= 0, let term = term(for: node) else { return nil }
      terms.append(term)
      return terms.count - 1
    }

    private mutating func term(for node: Node) -> Term? {
      switch node.filter {
      case let variable as SuppliedVariable:
        return .variable(variable.position)
      case let literal as Literal:
        literals.append(literal.value)
        return .literal(literals.count - 1)
      case let filter where isInputParsed:
        return filter is Identity ? .input : .node(keep(node))
      case let field as Field:
        return field.name.flatMap { finder.add($0) }.map(Term.member)
      case let pipe as Pipe:
        return add(pipe.left).map { .piped($0, intoNode: keep(pipe.right)) }
      case let binary as Binary:
        guard let left = add(binary.left), let right = add(binary.right) else { return nil }
        return .binary(binary.operation, left, right)
      case let logical as Logical:
        guard let left = add(logical.left), let right = add(logical.right) else { return nil }
        return .logical(shortCircuitsOn: logical.shortCircuitsOn, left, right)
      default:
        return nil
      }
    }

    private mutating func keep(_ node: Node) -> Int {
      nodes.append(node)
      return nodes.count - 1
    }
  }

  /// Returns `nil` if this input needs a full evaluation.
  func result(for text: Span<UInt8>, variables: [JSON], in evaluator: Evaluator) throws(Fault)
    -> Program.Result?
  {
    var input = Input(text)
    guard finder.find(in: text, &input.places) else { return nil }
    if let members { return try object(of: members.span, &input, variables, evaluator) }
    guard let value = try value(of: terms.count - 1, &input, variables, evaluator) else {
      return .nothing
    }
    if !value.surelyFits(in: evaluator.meter.limits.value) {
      try evaluator.meter.check(result: value)
    }
    return .value(value)
  }

  /// For a shortcut that was made for parsed input. Returns `nil` if it needs a full evaluation.
  func result(forParsed value: JSON, variables: [JSON], in evaluator: Evaluator) throws(Fault)
    -> Program.Result?
  {
    guard let members else { return nil }
    var input = Input(Span())
    input.parsed = value
    return try object(of: members.span, &input, variables, evaluator)
  }

  /// What the terms read. It is passed `inout` only because Swift would copy `places` to borrow it.
  private struct Input: ~Escapable, ~Copyable {
    let text: Span<UInt8>
    var places = MemberFinder.Places(repeating: 0..<0)
    var parsed = JSON.null

    @_lifetime(copy text)
    init(_ text: Span<UInt8>) { self.text = text }
  }

  /// The order of evaluation is that of the filters that the terms stand for.
  private func value(
    of term: Int, _ input: inout Input, _ variables: [JSON], _ evaluator: Evaluator
  ) throws(Fault)
    -> JSON?
  {
    try evaluator.meter.spend(steps: 1)
    switch terms[term] {
    case .member(let index):
      let place = input.places[index]
      try evaluator.meter.scan(bytes: place.count)
      return place.isEmpty ? .null : JSON(minified: input.text.extracting(place))
    case .variable(let position):
      return position < variables.count ? variables[position] : .null
    case .literal(let index):
      return literals[index]
    case .input:
      return input.parsed
    case .node(let node):
      return try first(ofNode: node, for: input.parsed, variables, evaluator)
    case .piped(let term, let node):
      guard let middle = try value(of: term, &input, variables, evaluator) else { return nil }
      return try first(ofNode: node, for: middle, variables, evaluator)
    case .binary(let operation, let left, let right):
      guard let operand = try value(of: right, &input, variables, evaluator),
        var value = try value(of: left, &input, variables, evaluator)
      else { return nil }
      try operation.apply(to: &value, operand, evaluator.meter)
      return value
    case .logical(let shortCircuitsOn, let left, let right):
      guard let first = try value(of: left, &input, variables, evaluator) else { return nil }
      if first.isTruthy == shortCircuitsOn { return .bool(shortCircuitsOn) }
      return try value(of: right, &input, variables, evaluator).map { .bool($0.isTruthy) }
    }
  }

  /// Only here is a context made, since it takes a reference to each of its parts.
  private func first(ofNode node: Int, for input: JSON, _ variables: [JSON], _ evaluator: Evaluator)
    throws(Fault) -> JSON?
  {
    try nodes[node].first(
      input, Context(evaluator: evaluator, variables: variables, functions: functions))
  }

  private func object(
    of members: Span<Member>, _ input: inout Input, _ variables: [JSON], _ evaluator: Evaluator
  )
    throws(Fault) -> Program.Result?
  {
    let meter = evaluator.meter
    var text: [UInt8] = []
    text.reserveCapacity(96)
    for index in members.indices {
      let term = members[index].term
      text.append(span: members[index].label.span)
      if case .member(let member) = terms[term],
        JSON.isWrittenAsIs(input.text.extracting(input.places[member]))
      {
        text.append(span: input.text.extracting(input.places[member]))
      } else {
        guard let value = try value(of: term, &input, variables, evaluator) else { return .nothing }
        guard append(value, to: &text, meter) else { return nil }
      }
      guard text.count < meter.limits.value else { return nil }
    }
    try meter.spend(steps: 3 * members.count + text.count / Comparer.bytesPerStep)
    text.append(ascii: "}")
    return .text(text)
  }

  /// Writes a value. Returns `false` if it is over a limit, or if it would read back from its text
  /// as a different number, as NaN and a computed number with an exponent would.
  private func append(_ value: JSON, to text: inout [UInt8], _ meter: Meter) -> Bool {
    // The caller checks the size, and these can neither be too deep nor read back differently.
    if value.isStringOrInteger {
      value.write(to: &text)
      return true
    }
    var measurer = JSONMeasurer(room: meter.limits.value, maxDoubles: value.isContainer ? 0 : 1)
    guard measurer.measure(value, depth: meter.limits.jsonDepth - 1) else { return false }
    value.write(to: &text)
    return measurer.doubles == 0 || (0.001..<1e15).contains(abs(value.double ?? 0))
  }
}
