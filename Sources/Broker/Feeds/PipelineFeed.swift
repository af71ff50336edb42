import Core
import Operators
import Signals
import Streams
import Subjects

/// A subscriber's stream of a pipeline, through resumes and redefinitions.
final class PipelineFeed: Feed, Hashable {
  private let factory: FeedFactory
  private var call: PipelineCall
  /// Both are `nil` once closed.
  private var wake: (() -> Void)?
  private var trace: Trace?

  /// `nil` if the stream has failed without it, or is about to follow a new definition.
  private var source: (any Feed)?
  private var failure: StreamError?
  /// Until the reset has been told, the position is the one that caused it.
  private var reset: (reason: ResetReason, position: EventID?)?
  private var delivered = 0
  private var missed = 0

  init(
    _ call: PipelineCall, after id: EventID?, factory: FeedFactory, trace: Trace? = nil,
    wake: @escaping () -> Void
  ) throws(BrokerError) {
    self.call = call
    self.factory = factory
    self.trace = trace
    self.wake = wake
    try resume(after: id)
    guard let stored = call.stored else { return }
    stored.state.withLock { $0.status.subscribers += 1 }
    factory.didOpen(self, ofPipeline: stored.name)
  }

  var position: EventID {
    reset?.position ?? source?.position
      ?? .pipeline(PipelinePosition(tag: call.instance.tag, place: .run(values: 0)))
  }

  var lag: Int? { source?.lag }

  private var runs: RunSupervisor { RunSupervisor(context: factory.context) }
  var stats: PipelineStats { PipelineStats(delivered: delivered, missed: missed, lag: lag) }

  func next(demand: Int) -> FeedEvent? {
    let event: FeedEvent? =
      if let (reason, _) = reset.take() {
        .signal(.reset(reason))
      } else if let failure {
        source?.takeUntoldGap() ?? .signal(.completion(.failure(failure)))
      } else {
        source?.next(demand: demand)
      }
    if case .values(let batch) = event { delivered += batch.count }
    guard case .signal(let signal, var stream) = event else { return event }
    if case .gap(let count?, _) = signal { missed = missed.saturatingAdding(count) }
    if case .completion(.failure) = signal, failure == nil {
      // The log of a replaced definition is deleted, and that news may come first: even while the
      // change is still being made to the pipelines that name it, which taking the lock waits out.
      factory.context.registry.withDefinitions { _ in }
      if followDefinition() { return next(demand: demand) }
    }
    if !call.isShared { count(signal) }
    stream.pipeline = call.instance.name
    return .signal(signal, stream)
  }

  func takeUntoldGap() -> FeedEvent? {
    guard case .signal(let gap, var stream) = source?.takeUntoldGap() else { return nil }
    stream.pipeline = call.instance.name
    return .signal(gap, stream)
  }

  func didRequest(_ more: Demand) {
    call.requested.add(more)
    source?.didRequest(more)
  }

  func expedite() { source?.expedite() }

  func trimWithoutDemand() {
    if failure == nil { source?.trimWithoutDemand() } else { source.take()?.close() }
  }

  func close() {
    guard wake.take() != nil else { return }
    trace = nil
    source?.close()
    guard let stored = call.stored else { return }
    stored.state.withLock { state in
      state.status.subscribers -= 1
      state.pastStats.add(PipelineStats(delivered: delivered, missed: missed))
    }
    factory.didClose(self, ofPipeline: stored.name)
  }

  /// Starts afresh if the pipeline has been redefined, and fails if it has been deleted.
  /// Returns whether it did either.
  @discardableResult
  func followDefinition() -> Bool {
    guard let stored = call.stored, let wake, failure == nil else { return false }
    let current = stored.current
    guard current?.generation != call.generation else {
      return false
    }
    defer { wake() }
    guard let current else {
      failure = .pipelineDeleted
      return true
    }
    let old = position
    source.take()?.close()
    reset = (current.resetReason, old)
    do {
      try call.redefine(as: current.pipeline, generation: current.generation)
      // A shared run may be under way already, and this subscriber was there before it began.
      try open(from: call.isShared ? .start : nil)
    } catch .invalidParameter(let message) {
      failure = StreamError(code: "invalid_parameter", message: message)
    } catch .isOperator {
      failure = .pipelineDeleted
    } catch .missingClaim(let claim) {
      failure = .missingClaim(claim)
    } catch {
      failure = .noRoomForRun
    }
    return true
  }

  private func resume(after id: EventID?) throws(BrokerError) {
    guard let id else { return try open() }
    let tag = call.instance.tag
    let own = id.position(ofPipeline: call.instance.name)
    switch (own?.place, call.way) {
    case (.log(let bookmark, let partial), _) where own?.tag == tag && call.hasLog:
      return try open(after: bookmark, partial)
    case (.log(.subject(let position), _), .shared(let stored))
    where call.instance.pipeline.isAlways && runs.isInLog(position, of: stored):
      // Edits that kept the run have left its log as it was.
      return try open(after: .subject(position))
    case (nil, .stateless) where id.pipelines.isEmpty:
      // The id of a value in the source, such as a publisher is given.
      return try open(after: id.bookmark)
    case (nil, _):
      reset = (.unknownID, nil)
    default:
      // The id may be of an edit that this node has yet to hear of.
      do { try factory.context.subjects.directory.requireUpToDate() } catch {
        throw .subject(error)
      }
      reset = (own?.tag == tag ? .restarted : .redefined, own.map(EventID.pipeline))
      if call.isShared { return try open(from: .last(.max)) }
    }
    try open()
  }

  private func open(
    from start: ReadOptions.Start? = nil, after bookmark: Bookmark? = nil,
    _ partial: PipelinePosition.Partial? = nil
  ) throws(BrokerError) {
    guard let wake else { return }
    let instance = call.instance
    let options = ReadOptions(from: start).merging(defaults: call.options)
    switch call.way {
    case .ownRun:
      try openOwnRun(wake: wake)
    case .shared(let stored):
      let reader = try runs.join(
        instance, of: stored, options: options, after: bookmark, wake: wake)
      source = reader.map { SubjectFeed($0, as: .log(of: instance, factory.pages)) }
    case .stateless(let stateless):
      let projection: Projection
      do {
        projection = try factory.projections.acquire(
          stateless, as: instance, in: factory.environment)
      } catch {
        failure = error
        return
      }
      let queries = projection.sources.queries.map {
        SubjectQuery(pattern: $0.pattern, options: options.merging(defaults: $0.options))
      }
      guard queries.canShareOneReader else {
        factory.projections.release(projection)
        if bookmark != nil { reset = (.restarted, nil) }
        return try openOwnRun(wake: wake)
      }
      do {
        let reader = try factory.environment.reader(
          for: queries, isMerge: projection.sources.hasMerge, after: bookmark, wake: wake)
        source = StatelessFeed(
          reader: reader, projection: projection, from: factory, partial: partial, wake: wake)
      } catch {
        factory.projections.release(projection)
        throw .subject(error)
      }
    }
  }

  private func openOwnRun(wake: @escaping () -> Void) throws(BrokerError) {
    let permit = try factory.context.broker.runLimiter.acquire()
    source = RunFeed(
      call.instance, permit: permit, in: factory.environment, trace: trace,
      demand: call.requested, wake: wake)
  }

  private func count(_ event: Signal) {
    switch event {
    case .warning(let error, let suppressed):
      call.stored?.count(warning: error, suppressed: suppressed)
    case .completion(.failure(let error)): call.stored?.count(failure: error)
    default: break
    }
  }

  static func == (lhs: PipelineFeed, rhs: PipelineFeed) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

extension [SubjectQuery] {
  /// One reader has one place in each subject, so sources that may meet there must read it alike.
  fileprivate var canShareOneReader: Bool {
    let groups = Dictionary(grouping: self, by: \.options)
    return groups.count == 1
      || groups.allSatisfy { options, group in
        if case .after = options.from { return false }
        return !contains { other in
          other.options != options && group.contains { $0.pattern.overlaps(other.pattern) }
        }
      }
  }
}
