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
  /// Each number is an index: into the finder's places, into `terms` or into `nodes`.
  private enum Term {
    case member(Int)
    /// A node that ignores its input, unless that is parsed.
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
  private let nodes: [Node]
  /// Set if the program builds an object. Otherwise its result is the last term's.
  private let members: [Member]?

  init?(_ main: Node, forParsedInput isInputParsed: Bool = false) {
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
    nodes = builder.nodes
  }

  var givesText: Bool { members != nil }

  private struct Builder {
    /// How many more terms there may be. It bounds the recursion here and when they are evaluated.
    private var room = 64
    private let isInputParsed: Bool

    var finder = MemberFinder()
    var terms: [Term] = []
    var nodes: [Node] = []

    init(isInputParsed: Bool) { self.isInputParsed = isInputParsed }

    mutating func add(_ node: Node) -> Int? {
      room -= 1
      guard room >= 0, let term = term(for: node) else { return nil }
      terms.append(term)
      return terms.count - 1
    }

    private mutating func term(for node: Node) -> Term? {
      if isInputParsed { return .node(keep(node)) }
      switch node.filter {
      case let field as Field:
        return field.name.flatMap { finder.add($0) }.map(Term.member)
      case is Literal, is SuppliedVariable:
        return .node(keep(node))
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
  func result(for text: Span<UInt8>, _ context: Context) throws(Fault) -> Program.Result? {
    var input = Input(text)
    guard finder.find(in: text, &input.places) else { return nil }
    if let members { return try object(of: members, input, context) }
    guard let value = try value(of: terms.count - 1, input, context) else { return .nothing }
    if value.bool == nil { try context.meter.check(result: value) }
    return .value(value)
  }

  /// For a shortcut that was made for parsed input. Returns `nil` if it needs a full evaluation.
  func result(forParsed value: JSON, _ context: Context) throws(Fault) -> Program.Result? {
    guard let members else { return nil }
    let noText: [UInt8] = []
    var input = Input(noText.span)
    input.parsed = value
    return try object(of: members, input, context)
  }

  private struct Input: ~Escapable, ~Copyable {
    let text: Span<UInt8>
    var places = MemberFinder.Places(repeating: 0..<0)
    var parsed = JSON.null

    @_lifetime(copy text)
    init(_ text: Span<UInt8>) { self.text = text }
  }

  /// The order of evaluation is that of the filters that the terms stand for.
  private func value(of term: Int, _ input: borrowing Input, _ context: Context) throws(Fault)
    -> JSON?
  {
    try context.meter.spend(steps: 1)
    switch terms[term] {
    case .member(let index):
      let place = input.places[index]
      try context.meter.scan(bytes: place.count)
      return place.isEmpty ? .null : JSON(minified: input.text.extracting(place))
    case .node(let node):
      return try nodes[node].first(input.parsed, context)
    case .piped(let term, let node):
      guard let middle = try value(of: term, input, context) else { return nil }
      return try nodes[node].first(middle, context)
    case .binary(let operation, let left, let right):
      guard let operand = try value(of: right, input, context),
        var value = try value(of: left, input, context)
      else { return nil }
      try operation.apply(to: &value, operand, context.meter)
      return value
    case .logical(let shortCircuitsOn, let left, let right):
      guard let first = try value(of: left, input, context) else { return nil }
      if first.isTruthy == shortCircuitsOn { return .bool(shortCircuitsOn) }
      return try value(of: right, input, context).map { .bool($0.isTruthy) }
    }
  }

  private func object(of members: [Member], _ input: borrowing Input, _ context: Context)
    throws(Fault) -> Program.Result?
  {
    let meter = context.meter
    let members = members.span
    var text: [UInt8] = []
    text.reserveCapacity(96)
    for index in members.indices {
      let label = members[index].label
      let term = members[index].term
      text.append(span: label.span)
      if case .member(let member) = terms[term],
        JSON.isWrittenAsIs(input.text.extracting(input.places[member]))
      {
        text.append(span: input.text.extracting(input.places[member]))
      } else {
        guard let value = try value(of: term, input, context) else { return .nothing }
        guard append(value, to: &text, limits: meter.limits) else { return nil }
      }
      guard text.count < meter.limits.value else { return nil }
    }
    try meter.spend(steps: 3 * members.count + text.count / Comparer.bytesPerStep)
    text.append(ascii: "}")
    return .text(text)
  }

  /// Writes a value. Returns `false` if it is over a limit, or if it would read back from its text
  /// as a different number, as NaN and a computed number with an exponent would.
  private func append(_ value: JSON, to text: inout [UInt8], limits: Limits) -> Bool {
    // The caller checks the size, and these can neither be too deep nor read back differently.
    if value.string != nil || value.integerLength != nil {
      value.write(to: &text)
      return true
    }
    var measurer = JSONMeasurer(room: limits.value, maxDoubles: value.isContainer ? 0 : 1)
    guard measurer.measure(value, depth: limits.jsonDepth - 1) else { return false }
    value.write(to: &text)
    return measurer.doubles == 0 || (0.001..<1e15).contains(abs(value.double ?? 0))
  }
}
