import Signals
import Streams

/// What an operator does on the side as a stream goes by. It remembers nothing.
struct Effect {
  /// How many of its publishes may be unanswered while the stream goes on.
  var backlog = 0
  /// Only a value can be rejected.
  let react: (LifecycleEvent, PublishQueue) throws(Rejection) -> Void
}

/// An operator that passes its stream on as it is, and has an effect.
protocol EffectStage: Stage {
  func makeEffect(in scope: Scope, context: Context) throws(StreamError) -> Effect
}

extension EffectStage {
  static var statefulness: Statefulness { .effect }

  func subscribe(
    to upstream: Publisher, in scope: Scope, context: Context
  ) throws(StreamError) -> any Operator {
    let effect = try makeEffect(in: scope, context: context)
    return RunningEffect(
      context.subscribe(to: upstream, in: scope), with: effect,
      publishes: PublishQueue(in: context) { [hops = scope.hops, group = scope.group] in
        max(hops, group?.hops ?? 0)
      }, in: context)
  }
}
