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
  /// `nil` once closed.
  private var pool: ProjectionPool?

  /// `partial` says which results of the first record an earlier connection has sent.
  init(
    reader: any Reader, projection: Projection, from pool: ProjectionPool,
    partial: PipelinePosition.Partial?
  ) {
    self.reader = reader
    self.projection = projection
    self.place = (reader.bookmark, partial)
    self.pool = pool
  }

  var position: EventID { projection.instance.id(at: place.bookmark, place.partial) }
  var lag: Int? { reader.lag }

  func next(demand: Int) -> FeedEvent? {
    var hasEvaluated = false
    while true {
      if let step = steps.first {
        if case .values = step, demand == 0 { break }
        if let event = take(step, demand: demand) { return event }
      } else if hasEvaluated {
        return .yield
      } else if let work = unevaluated {
        if demand == 0 { break }
        let result = projection.evaluate(work, skipping: place.partial)
        (steps, unevaluated, hasEvaluated) = (result.steps[...], result.rest, true)
      } else {
        // With a count, take one value at a time: nobody knows how many results each will give.
        guard
          let (reading, after) = early.popFirst()
            ?? read(demand: demand == .max ? .max : min(demand, 1))
        else {
          let hasFinished = projection.canFinish && !reader.hasSubjects
          return hasFinished ? .signal(.completion(.finished)) : nil
        }
        if let event = accept(reading, upTo: after) { return event }
      }
    }
    guard hasSourceFailed() else { return nil }
    (steps, unevaluated) = ([], nil)
    return next(demand: 0)
  }

  func takeUntoldGap() -> FeedEvent? {
    reader.takeUntoldGap().flatMap { accept($0, upTo: place.bookmark) }
  }

  func hold() { reader.hold() }

  func close() {
    reader.close()
    pool.take()?.release(projection)
  }

  /// The place after a reading. That of a single subject's page is in the page, and costs no lock.
  private func read(demand: Int) -> (Reading, after: Bookmark)? {
    guard let reading = reader.next(demand: demand) else { return nil }
    if case .page = reading, !projection.readsMany { return (reading, place.bookmark) }
    return (reading, reader.bookmark)
  }

  /// Asks the source while results wait for demand. Like any operator's, they go with a failure.
  private func hasSourceFailed() -> Bool {
    while true {
      switch early.last?.0 {
      case .signal(.completion, _): return true
      case .end(let ending, _, _) where !projection.readsMany: return ending != .finished
      case .end(let ending, let subject, _) where isFailure(ending, of: subject): return true
      default: break
      }
      guard let reading = read(demand: 0) else { return false }
      early.append(reading)
    }
  }

  private func isFailure(_ ending: Ending, of subject: Name) -> Bool {
    ending != .finished && projection.namedSubjects.contains(subject)
  }

  private func accept(_ reading: Reading, upTo after: Bookmark) -> FeedEvent? {
    if case .page(let page) = reading {
      let merged = projection.readsMany ? (place.bookmark, after) : nil
      unevaluated = Projection.Work(page: page, merged: merged)
      return nil
    }
    place.bookmark = after
    switch reading {
    case .signal(let signal, let subject):
      // One of a pattern's subjects that went away has no bearing on a value of another.
      if case .reset = signal, !projection.readsMany || subject == nil { place.partial = nil }
      return .signal(signal)
    case .end(let ending, let subject, _)
    where !projection.readsMany || isFailure(ending, of: subject):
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
