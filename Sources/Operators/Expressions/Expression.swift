import Core
import JQ
import JSON
import Signals
import Streams

/// A jq program in a definition. It meters its work, and its errors point at it.
final class Expression: Sendable {
  private static let maxMessageLength = 1024

  private let program: Program
  private let place: Pointer
  private let failsStream: Bool

  init(_ node: DefinitionNode, compiler: Compiler) throws(DefinitionError) {
    guard let source = node.json.string else { throw node.expected("a jq program, as a string") }
    do {
      program = try Program(source, variables: compiler.variables)
    } catch {
      throw node.error("In jq, at line \(error.line), column \(error.column): \(error.message)")
    }
    place = node.place
    failsStream = compiler.isTrying
    if !program.isDeterministic { compiler.summary.isDeterministic = false }
    if program.uses(variable: "claims") {
      compiler.summary.claimsUse = compiler.summary.claimsUse ?? node
      compiler.summary.requiredClaims.add(program.requiredMembers(of: "claims"))
    }
  }

  /// Whether it never has more than one result.
  var isSingular: Bool { program.isSingular }

  /// Every result, each within a value's limits.
  func all(for input: JSON, in scope: Scope) throws(Rejection) -> [JSON] {
    try evaluate(in: scope) { variables, evaluator throws(RuntimeError) in
      try program.all(input, variables: variables, in: evaluator)
    }
  }

  /// Replaces a value with its result, or returns `false` if there is none. The expression is
  /// singular.
  func replace(_ payload: inout Payload, in scope: Scope) throws(Rejection) -> Bool {
    let result =
      if let result = try result(forTextOf: payload, in: scope) { result } else {
        try result(for: payload.value, in: scope)
      }
    switch result {
    case .nothing: return false
    case .text(let text): payload = Payload(minified: text)
    case .value(let value): payload = Payload(checked: value)
    }
    return true
  }

  /// Tests a value without parsing it. Returns `nil` if it has to be parsed after all.
  func test(textOf input: Payload, in scope: Scope) throws(Rejection) -> Bool? {
    switch try result(forTextOf: input, in: scope) {
    case .nothing: false
    case .text: true
    case .value(let value): value.isTruthy
    case nil: nil
    }
  }

  /// The first result, within a value's limits. No result is an error.
  func first(for input: JSON, in scope: Scope) throws(Rejection) -> JSON {
    guard let result = try firstResult(for: input, in: scope) else {
      throw rejection("The expression gave no result.")
    }
    return result
  }

  /// Like `first(for:in:)`, without parsing the value. Returns `nil` if it has to be parsed after all.
  func first(forTextOf input: Payload, in scope: Scope) throws(Rejection) -> JSON? {
    guard program.mayGiveValueForText,
      case .value(let result) = try result(forTextOf: input, in: scope)
    else { return nil }
    return result
  }

  /// Like `first(for:in:)`. It parses the value only if it has to, and then keeps it parsed.
  func first(for input: inout Payload, in scope: Scope) throws(Rejection) -> JSON {
    if let result = try first(forTextOf: input, in: scope) { return result }
    return try first(for: input.parse(), in: scope)
  }

  /// Whether the first result is true. No result is false.
  func test(_ input: JSON, in scope: Scope) throws(Rejection) -> Bool {
    try firstResult(for: input, in: scope)?.isTruthy ?? false
  }

  /// Evaluates this as a `$jq` argument, whose error fails its publisher.
  func argument(in scope: Scope) throws(StreamError) -> JSON {
    try atSubscription(in: scope) { () throws(Rejection) in try first(for: scope.input, in: scope) }
  }

  /// Evaluates this as a test that is made at subscription, whose error fails its publisher.
  func condition(in scope: Scope) throws(StreamError) -> Bool {
    try atSubscription(in: scope) { () throws(Rejection) in .bool(try test(scope.input, in: scope))
    }.isTruthy
  }

  func error(_ message: String) -> StreamError { .expression(message, at: place) }

  private func atSubscription(
    in scope: Scope, _ evaluation: () throws(Rejection) -> JSON
  ) throws(StreamError) -> JSON {
    guard scope.maySubscribeFurther else {
      throw error("Subscribing took more than \(scope.stepsWithoutYielding) steps.")
    }
    func evaluate() throws(StreamError) -> JSON {
      do { return try evaluation() } catch { throw error.error }
    }
    guard let context = scope.context, !program.isDeterministic else { return try evaluate() }
    return try context.recording(evaluate)
  }

  private func result(forTextOf input: Payload, in scope: Scope) throws(Rejection) -> Program
    .Result?
  {
    guard program.mayRunOnText, let text = input.unparsed else { return nil }
    return try evaluate(in: scope) { variables, evaluator throws(RuntimeError) in
      try program.result(forText: text, variables: variables, in: evaluator)
    }
  }

  private func result(for input: JSON, in scope: Scope) throws(Rejection) -> Program.Result {
    if program.mayRun(onScalar: input) {
      let result = try evaluate(in: scope) { variables, evaluator throws(RuntimeError) in
        try program.result(forScalar: input, variables: variables, in: evaluator)
      }
      if let result { return result }
    }
    return try firstResult(for: input, in: scope).map(Program.Result.value) ?? .nothing
  }

  private func firstResult(for input: JSON, in scope: Scope) throws(Rejection) -> JSON? {
    try evaluate(in: scope) { variables, evaluator throws(RuntimeError) in
      try program.first(input, variables: variables, in: evaluator)
    }
  }

  private func evaluate<Result>(
    in scope: Scope, _ evaluation: ([JSON], Evaluator) throws(RuntimeError) -> Result
  ) throws(Rejection) -> Result {
    let evaluator = scope.evaluator
    let meter = scope.meter
    defer { meter.spend(steps: evaluator.stepsUsed) }
    do {
      return try evaluation(scope.variables, evaluator)
    } catch {
      guard error.value["code"]?.string != nil else {
        throw rejection(String(error.message.unicodeScalars.prefix(Self.maxMessageLength)))
      }
      throw rejection(StreamError(normalizing: error.value))
    }
  }

  private func rejection(_ message: String) -> Rejection { rejection(error(message)) }
  private func rejection(_ error: StreamError) -> Rejection {
    failsStream ? .fail(error) : .skip(error)
  }
}
