import Signals
import Streams

/// A checked part of a definition that emits values: a source, or an operator with all that is
/// upstream of it in its chain. Each subscription gets state of its own.
final class Publisher: Sendable {
  enum Step: Sendable {
    case source(any Subscribable)
    case stage(any Stage, upstream: Publisher)
  }

  let step: Step
  /// Its location within its own definition, before `Scope.firstStageID` is added.
  let location: StageLocation
  /// Set if its variables are not those of the stage that subscribes to it.
  let scopeChange: ScopeChange?
  /// Set if it reports to the scope's `trace`.
  private let tracePointer: String?

  init(
    _ step: Step, at location: StageLocation, after scopeChange: ScopeChange? = nil,
    tracedAs tracePointer: String? = nil
  ) {
    self.scopeChange = scopeChange
    self.step = step
    self.location = location
    self.tracePointer = tracePointer
  }

  var isSource: Bool { if case .source = step { true } else { false } }

  /// Evaluates the `$jq` arguments and subscribes to the inputs, taking no value.
  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator {
    if let tracePointer, let trace = scope.trace { context.trace { trace(tracePointer, $0) } }
    var scope = scope.placed(in: context)
    if let scopeChange { scope = try scopeChange.apply(to: scope) }
    switch step {
    case .source(let source): return try source.subscribe(in: scope, context: context)
    case .stage(let stage, let upstream):
      return try stage.subscribe(to: upstream, in: scope, context: context)
    }
  }
}

/// The start of a chain.
protocol Subscribable: Sendable {
  func subscribe(in scope: Scope, context: Context) throws(StreamError) -> any Operator
}

/// A start of a chain that a definition can name.
protocol Source: Subscribable, Catalogued {}

extension Context {
  /// Makes a publisher an input of this stage.
  func subscribe(to publisher: Publisher, in scope: Scope, role: FailureRole = .passesOn) -> Input {
    var location = publisher.location
    location.id += scope.firstStageID
    return makeInput(at: location, role: role) { context throws(StreamError) in
      try publisher.subscribe(in: scope, context: context)
    }
  }
}
