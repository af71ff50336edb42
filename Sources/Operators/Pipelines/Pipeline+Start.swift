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
    return Run(
      in: environment, identity: { self.identity(with: arguments) }, meter: scope.meter,
      budget: budget, wake: wake, start: subscription(in: scope))
  }

  /// Goes on from a snapshot of a run with the same fingerprint and arguments.
  ///
  /// Its timers have as long to go as they had then, and its readers resume from their bookmarks.
  package func start(
    _ arguments: Arguments, in environment: any Environment, restoring snapshot: Snapshot,
    budget: Int = Run.standardBudget, trace: Trace? = nil, wake: @escaping () -> Void
  ) throws(SnapshotError) -> Run {
    let scope = Scope(arguments, in: environment, trace: trace)
    return try Run(
      restoring: snapshot, in: environment, identity: { self.identity(with: arguments) },
      meter: scope.meter, budget: budget, wake: wake, start: subscription(in: scope))
  }

  private func identity(with arguments: Arguments) -> [UInt8] {
    String(fingerprint).utf8 + arguments.text
  }

  private func subscription(in scope: Scope) -> Input.Start {
    let publisher = scope.trace == nil ? publisher : chain.tracedPublisher
    return { context throws(StreamError) in
      try publisher.subscribe(in: scope.placed(in: context), context: context)
    }
  }
}
