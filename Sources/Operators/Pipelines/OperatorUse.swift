import Core
import JSON
import Signals
import Streams

/// One use of an operator of your own.
///
/// It is no stage. The compiler puts the operator's stages in its place, so they run, are saved and
/// are edited as if they had been written there. Only their variables are the operator's.
final class OperatorUse: Sendable {
  let name: Name
  let definition: Pipeline
  /// The member `params`, as it was written.
  let writtenParameters: JSON?
  private let parameters: Computed<Payload>

  init(
    of definition: Pipeline, named name: Name, with parameters: Computed<Payload>, as json: JSON?
  ) {
    self.name = name
    self.definition = definition
    self.parameters = parameters
    writtenParameters = json
  }

  /// Evaluates the parameters in the caller's scope, and gives the scope of the operator's stages.
  func enter(from scope: Scope) throws(StreamError) -> Scope {
    scope.enteringOperator(
      with: try definition.arguments(computed: parameters.value(in: scope).value, in: scope))
  }
}

/// What becomes of the variables on the way from one stage up to the one before it, where an
/// operator of your own begins or ends between the two.
struct ScopeChange: Sendable {
  private let exits: Int
  private let entries: [OperatorUse]

  /// Each list has the uses that its stage stands in, outermost first. Fails if they are the same.
  init?(from downstream: [OperatorUse], to upstream: [OperatorUse]) {
    let common = zip(downstream, upstream).prefix { $0 === $1 }.count
    exits = downstream.count - common
    entries = Array(upstream.dropFirst(common))
    guard exits > 0 || !entries.isEmpty else { return nil }
  }

  func apply(to scope: Scope) throws(StreamError) -> Scope {
    var scope = scope
    for _ in 0..<exits { scope = scope.leavingOperator }
    for use in entries { scope = try use.enter(from: scope) }
    return scope
  }
}
