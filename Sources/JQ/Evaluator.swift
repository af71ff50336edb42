package import Core
import JSON

/// The mutable state that running a `Program` needs: its budgets, and a cache of regular
/// expressions. One thread owns it, and it runs one program at a time.
package final class Evaluator {
  let meter: Meter
  let now: () -> Double
  let random: () -> Double
  var regexes = RegexCache()

  /// `now` gives epoch seconds, and `random` a number in [0, 1).
  package init(limits: Limits, now: @escaping () -> Double, random: @escaping () -> Double) {
    meter = Meter(limits: limits)
    self.now = now
    self.random = random
  }

  /// What the last evaluation cost, even if it threw.
  package var stepsUsed: Int { meter.stepsUsed }

  func start(variables: [JSON], functions: [Definition]) -> Context {
    meter.reset()
    return Context(evaluator: self, variables: variables, functions: functions)
  }
}
