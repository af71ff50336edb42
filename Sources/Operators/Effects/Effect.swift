import Signals
import Streams

/// The side effect of an operator such as `assign` or `print`. It holds no state.
struct Effect {
  /// How many of its publishes may be unanswered before the stream is held back.
  var backlog = 0
  /// Set if it reacts to the subscriber's requests too.
  var demand: DemandLog?
  /// Performs the effect. It may throw only for a value.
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
