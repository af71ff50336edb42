import Core
import Log
import Signals
import Streams
import Subjects

/// A stateless pipeline: a reader of its sources, and a projection of what that reads.
///
/// It has no state but its place, so it resumes from the subject's log.
final class StatelessFeed: Feed {
  private let reader: any Reader
  private let projection: Projection
  private var place: (bookmark: Bookmark, partial: PipelinePosition.Partial?)

  /// Records that have been taken and not yet evaluated.
  private var unevaluated: Projection.Work?
  /// Results that have been evaluated and not yet sent.
  private var steps: ArraySlice<Projection.Step> = []
  /// How many values of the first step have been sent.
  private var sentOfStep = 0
  /// What the source said while results were waiting, to be told after them.
  private var early = Deque<(Reading, after: Bookmark)>()
  /// Set while an evaluation waits for its turn.
  private var request: Projection.Request?
  /// Set while `steps` are more than a holder's allowance, and so are counted.
  private var large: (result: Projection.Result, memory: MemoryHolding)?
  /// `nil` once closed.
  private var factory: FeedFactory?
  private let wake: () -> Void

  /// `partial` says which results of the first record an earlier connection has sent.
  init(
    reader: any Reader, projection: Projection, from factory: FeedFactory,
    partial: PipelinePosition.Partial?, wake: @escaping () -> Void
  ) {
    self.reader = reader
    self.projection = projection
    self.place = (reader.bookmark, partial)
    self.factory = factory
    self.wake = wake
  }

  var position: EventID { projection.instance.id(at: place.bookmark, place.partial) }
  var lag: Int? { reader.lag }

  func next(demand: Int) -> FeedEvent? {
    guard request == nil else { return nil }
    var hasEvaluated = false
    while true {
      if let step = steps.first {
        if case .values = step, demand == 0 { break }
        let event = take(step, demand: demand)
        if steps.isEmpty {
          steps = []
          large = nil
        }
        if let event { return event }
      } else if hasEvaluated {
        return .yield
      } else if let work = unevaluated {
        if demand == 0 { break }
        guard evaluate(work) else { return nil }
        hasEvaluated = true
      } else {
        // With a count, take one value at a time: nobody knows how many results each will give.
        guard
          let (reading, after) = early.popFirst()
            ?? read(demand: demand == .max ? .max : min(demand, 1))
        else {
          let hasFinished = projection.sources.canFinish && !reader.hasSubjects
          return hasFinished ? .signal(.completion(.finished)) : nil
        }
        if let event = accept(reading, upTo: after) { return event }
      }
    }
    guard hasSourceFailed() else { return nil }
    steps = []
    large = nil
    unevaluated = nil
    return next(demand: 0)
  }

  func takeUntoldGap() -> FeedEvent? {
    reader.takeUntoldGap().flatMap { accept($0, upTo: place.bookmark) }
  }

  func trimWithoutDemand() { reader.trimWithoutDemand() }

  func close() {
    reader.close()
    request.take()?.completion = nil
    steps = []
    large = nil
    factory.take()?.projections.release(projection)
  }

  /// Returns whether the results are there. If not, the subscriber is woken once they are.
  private func evaluate(_ work: Projection.Work) -> Bool {
    switch projection.evaluate(work, skipping: place.partial) {
    case .done(let result):
      accept(result)
      return true
    case .pending(let pending):
      request = pending
      pending.completion = { [self] result in
        request = nil
        accept(result)
        wake()
      }
      return false
    }
  }

  private func accept(_ result: Projection.Result) {
    steps = result.steps[...]
    unevaluated = result.rest
    guard result.weight > MemoryHolding.allowance, let context = factory?.context else { return }
    let memory = MemoryHolding(
      in: context.broker.subjects.memory, for: .otherRuns, limit: context.limits.allRunsMemory,
      on: context.loop
    ) { [weak self] in self?.giveUpMemory() }
    large = (result, memory)
    memory.setSize(result.weight)
  }

  /// Drops the results that wait. They are evaluated again when they are due, as they would be for a
  /// subscriber that resumes. If they could then differ, the stream fails instead.
  private func giveUpMemory() {
    guard let (result, _) = large.take() else { return }
    guard steps.contains(where: { if case .values = $0 { true } else { false } }) else {
      // All values have been sent, and a slice would keep them in memory.
      steps = Array(steps)[...]
      return
    }
    // Those of the records before the last are few, and stay.
    let earlier = steps.prefix(max(0, result.firstStepOfLast - steps.startIndex))
    steps = Array(earlier)[...]
    if earlier.isEmpty { sentOfStep = 0 }
    unevaluated = result.last
    guard !projection.isDeterministic else { return }
    steps.append(.event(.signal(.completion(.failure(.resultsTooLarge)))))
    wake()
  }

  /// The place after a reading. That of a single subject's page is in the page, and costs no lock.
  private func read(demand: Int) -> (Reading, after: Bookmark)? {
    guard let reading = reader.next(demand: demand) else { return nil }
    if case .page = reading, !projection.sources.areMany { return (reading, place.bookmark) }
    return (reading, reader.bookmark)
  }

  /// Checks for a failure of the source while results wait for demand. It discards those, as it
  /// would in any operator.
  private func hasSourceFailed() -> Bool {
    while true {
      switch early.last?.0 {
      case .signal(.completion, _): return true
      case .end(let ending, _, _) where !projection.sources.areMany: return ending != .finished
      case .end(let ending, let subject, _) where isFailure(ending, of: subject): return true
      default: break
      }
      guard let reading = read(demand: 0) else { return false }
      early.append(reading)
    }
  }

  private func isFailure(_ ending: Ending, of subject: Name) -> Bool {
    ending != .finished && projection.sources.namedSubjects.contains(subject)
  }

  private func accept(_ reading: Reading, upTo after: Bookmark) -> FeedEvent? {
    if case .page(let page) = reading {
      let merged = projection.sources.areMany ? (place.bookmark, after) : nil
      unevaluated = Projection.Work(page: page, merged: merged)
      return nil
    }
    place.bookmark = after
    switch reading {
    case .signal(let signal, let subject):
      // One of a pattern's subjects that went away has no bearing on a value of another.
      if case .reset = signal, !projection.sources.areMany || subject == nil { place.partial = nil }
      return .signal(signal)
    case .end(let ending, let subject, _)
    where !projection.sources.areMany || isFailure(ending, of: subject):
      return .signal(.completion(Completion(ending)))
    case .end, .page, .record:
      return nil
    }
  }

  private func take(_ step: Projection.Step, demand: Int) -> FeedEvent? {
    guard case .values(let whole) = step else {
      steps.removeFirst()
      if case .passed(let bookmark) = step { place = (bookmark, nil) }
      if case .event(let event) = step { return event }
      return nil
    }
    let values = whole.values.dropFirst(sentOfStep).prefix(demand)
    sentOfStep += values.count
    if sentOfStep == whole.values.count {
      steps.removeFirst()
      sentOfStep = 0
    }
    if case .pipeline(let last) = values.last?.id, case .log(let bookmark, let partial) = last.place
    {
      place = (bookmark, partial)
    }
    let isWhole = values.count == whole.values.count
    return .values(isWhole ? whole : Batch(Array(values), from: whole.stream))
  }
}

extension StreamError {
  fileprivate static var resultsTooLarge: Self {
    Self(code: "limit", message: "Memory is short, and too many results wait for this subscriber.")
  }
}
