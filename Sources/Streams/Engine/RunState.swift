import Core

/// What all the stages of one run share.
final class RunState {
  let environment: any Environment
  let limits: Limits
  let meter: Meter
  var notices = NoticeQueue()
  /// The sum of the stages' footprints.
  var footprint = 0
  /// The event being handled.
  private(set) var age: Age

  private let budget: Int
  private var budgetEnd: Int

  init(environment: any Environment, meter: Meter, budget: Int) {
    self.environment = environment
    self.meter = meter
    self.budget = budget
    limits = environment.limits
    budgetEnd = meter.steps.saturatingAdding(budget)
    age = Age(sequence: environment.sequence)
  }

  var isExhausted: Bool { meter.steps >= budgetEnd }

  func renewBudget() { budgetEnd = meter.steps.saturatingAdding(budget) }

  /// Makes the newest publish the event being handled, if there was one since the last event.
  func noticePublishes() { age = max(age, Age(sequence: environment.sequence)) }

  /// Starts an event that is no publish.
  func beginEvent() {
    noticePublishes()
    age.count += 1
  }
}
