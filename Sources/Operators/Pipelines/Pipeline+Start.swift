import Signals
package import Streams

extension Pipeline {
  /// Hears what one of `stagePointers` emits, and the gaps, resets and warnings that it raises.
  package typealias Trace = (_ pointer: String, _ event: RunEvent) -> Void

  /// `/source`, and then `/operators/N` for each top-level operator.
  package var stagePointers: [String] { chain.pointers }

  /// By its return the run has subscribed to its sources, and has taken no value.
  package func start(
    _ arguments: Arguments, in environment: any Environment, budget: Int = Run.standardBudget,
    trace: Trace? = nil, wake: @escaping () -> Void
  ) -> Run {
    let scope = Scope(arguments, in: environment, trace: trace)
    return Run(of: plan(in: scope), in: environment, budget: budget, wake: wake)
  }

  /// Goes on from a snapshot, which may be of an earlier definition.
  ///
  /// Its timers have as long to go as they had then, and its readers resume from their bookmarks.
  package func start(
    _ arguments: Arguments, in environment: any Environment, restoring snapshot: Snapshot,
    budget: Int = Run.standardBudget, trace: Trace? = nil, wake: @escaping () -> Void
  ) throws(SnapshotError) -> Run {
    let scope = Scope(arguments, in: environment, trace: trace)
    return try Run(
      of: plan(in: scope), restoring: snapshot, by: pairing(for: snapshot),
      identity: String(fingerprint).utf8 + arguments.text, in: environment, budget: budget,
      wake: wake)
  }

  private func plan(in scope: Scope) -> Run.Plan {
    let publisher = scope.trace == nil ? publisher : chain.tracedPublisher
    return Run.Plan(
      location: publisher.location, meter: scope.meter, outline: { self.outline.stored },
      start: { context throws(StreamError) in try publisher.subscribe(in: scope, context: context) }
    )
  }
}
