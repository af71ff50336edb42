import Core

/// An edge of a run: it owns the stage upstream of it, and dropping it cancels that stage.
///
/// The rules that hold for every stage are kept here, once: a stage is polled only if it may have
/// news, its work and its memory are counted, and it ends once and is then released.
package final class Input {
  package typealias Start = (Context) throws(StreamError) -> any Operator

  /// The memory that a stage takes before it holds any value.
  private static let baseFootprint = 384
  private static let stepsPerSubscription = 32
  private static let stepsPerPoll = 4

  let context: Context
  private var stage: (any Operator)?
  private var ending: End?
  /// Set only in a run that is being restored, until the snapshot says that the stage was running.
  private var postponed: Start?
  private var fixedFootprint = baseFootprint
  private var footprint = 0
  /// The demand with which the last poll was pending, if it was.
  private var pendingDemand: Bool?

  init(context: Context, start: @escaping Start) {
    self.context = context
    if context.isRestoring { postponed = start } else { subscribe(start) }
  }

  deinit { release() }

  /// Polls the stage. Once that has ended, every poll repeats the ending.
  package func poll(demand: Bool) throws(Halt) -> Poll {
    if let ending { return try ending.poll() }
    guard mayHaveNews(demand: demand) else { return .pending }
    try context.yieldIfExhausted()
    context.isWoken = false
    pendingDemand = nil
    do {
      let poll = try pollStage(demand: demand)
      switch poll {
      case .value(let item):
        assert(demand, "A stage returned a value that nobody asked for")
        context.tracer?(.value(item))
      case .pending: pendingDemand = demand
      case .finished(let age): end(End(at: age))
      }
      // Paying on the way back lets every turn reach the deepest stage that has work.
      context.meter.spend(steps: Self.stepsPerPoll)
      return poll
    } catch {
      if case .failed(let error, let age) = error { end(End(failure: error, at: age)) }
      throw error
    }
  }

  func mayHaveNews(demand: Bool) -> Bool { context.isWoken || pendingDemand != demand }

  fileprivate func transfer(_ archive: Archive) {
    let start = postponed.take()
    archive.require(start != nil)
    archive.transfer(&ending)
    guard ending == nil else { return }
    archive.transfer(&context.memories)
    if let start, !archive.isDamaged { subscribe(start) }
    archive.require(stage != nil)
    stage?.transfer(archive, in: context)
    weigh()
  }

  private func subscribe(_ start: Start) {
    let (run, outerStart) = (context.run, context.run.subscriptionStart)
    run.subscriptionStart = outerStart ?? run.meter.steps
    defer { run.subscriptionStart = outerStart }
    run.meter.spend(steps: Self.stepsPerSubscription)
    do {
      stage = try start(context)
      for memory in context.memories { fixedFootprint += memory.footprint }
      weigh()
    } catch {
      end(End(failure: error, at: context.age))
    }
  }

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
    if context.run.footprint > context.run.limits.runMemory {
      throw .failed(.runMemory(of: context.limits), context.age)
    }
    guard !context.run.reserveFootprint() else { return }
    let message = "All runs together hold too much of --max-memory for this one to grow."
    throw .failed(StreamError(code: "limit", message: message), context.age)
  }

  private func weigh() {
    let weight = stage.map { fixedFootprint + $0.footprint } ?? 0
    context.run.footprint += weight - footprint
    footprint = weight
  }

  private func end(_ ending: End) {
    self.ending = ending
    context.tracer?(.completed(ending.completion))
    release()
  }

  private func release() {
    context.detach()
    stage = nil
    weigh()
  }
}

extension Archive {
  package func transfer(_ input: Input) { input.transfer(self) }

  /// For an input that its stage may have let go of. One that is restored must be there already.
  package func transfer(_ input: inout Input?) {
    guard exchange(input != nil) else {
      input = nil
      return
    }
    require(input != nil)
    input?.transfer(self)
  }
}

extension StreamError {
  static func runMemory(of limits: Limits) -> Self {
    Self(code: "limit", message: "The run holds more than \(limits.runMemory.byteSizeDescription).")
  }
}
