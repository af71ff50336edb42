package import Streams

extension Pipeline {
  /// By its return the run has subscribed to its sources, and has taken no value.
  package func start(
    _ arguments: Arguments, in environment: any Environment, budget: Int = Run.standardBudget,
    wake: @escaping () -> Void
  ) -> Run {
    let scope = Scope(arguments, in: environment)
    return Run(in: environment, meter: scope.meter, budget: budget, wake: wake) {
      context throws(StreamError) in try publisher.subscribe(in: scope, context: context)
    }
  }
}
