import Core

/// An edge of a run: it owns the stage upstream of it, and dropping it cancels that stage.
///
/// The rules that hold for every stage are kept here, once: a stage is polled only if it may have
/// news, its work and its memory are counted, and it ends once and is then released.
package final class Input {
  private enum Ending {
    case finished(Age)
    case failed(StreamError, Age)
  }

  /// The memory that a stage takes before it holds any value.
  private static let baseFootprint = 384
  private static let stepsPerSubscription = 32
  private static let stepsPerPoll = 4

  let context: Context
  private var stage: (any Operator)?
  private var ending: Ending?
  private var footprint = 0
  /// The demand with which the last poll was pending, if it was.
  private var pendingDemand: Bool?

  init(context: Context, start: (Context) throws(StreamError) -> any Operator) {
    self.context = context
    context.meter.spend(steps: Self.stepsPerSubscription)
    do {
      stage = try start(context)
      weigh()
    } catch {
      end(.failed(error, context.age))
    }
  }

  deinit { release() }

  /// Polls the stage. Once that has ended, every poll repeats the ending.
  package func poll(demand: Bool) throws(Halt) -> Poll {
    switch ending {
    case .finished(let age): return .finished(age)
    case .failed(let error, let age): throw .failed(error, age)
    case nil: break
    }
    guard mayHaveNews(demand: demand) else { return .pending }
    try context.yieldIfExhausted()
    context.isWoken = false
    pendingDemand = nil
    do {
      let poll = try pollStage(demand: demand)
      switch poll {
      case .value: assert(demand, "A stage returned a value that nobody asked for")
      case .pending: pendingDemand = demand
      case .finished(let age): end(.finished(age))
      }
      // Paying on the way back lets every turn reach the deepest stage that has work.
      context.meter.spend(steps: Self.stepsPerPoll)
      return poll
    } catch {
      if case .failed(let error, let age) = error { end(.failed(error, age)) }
      throw error
    }
  }

  func mayHaveNews(demand: Bool) -> Bool { context.isWoken || pendingDemand != demand }

  private func pollStage(demand: Bool) throws(Halt) -> Poll {
    let poll: Poll
    do {
      poll = try stage?.poll(demand: demand, in: context) ?? .pending
    } catch {
      if case .yield = error { try checkMemory() }
      throw error
    }
    try checkMemory()
    return poll
  }

  private func checkMemory() throws(Halt) {
    weigh()
    guard context.run.footprint > context.run.limits.runMemory else { return }
    let most = context.limits.runMemory.byteSizeDescription
    throw .failed(
      StreamError(code: "limit", message: "The run holds more than \(most)."), context.age)
  }

  private func weigh() {
    let weight = stage.map { Self.baseFootprint + $0.footprint } ?? 0
    context.run.footprint += weight - footprint
    footprint = weight
  }

  private func end(_ ending: Ending) {
    self.ending = ending
    release()
  }

  private func release() {
    context.detach()
    stage = nil
    weigh()
  }
}
