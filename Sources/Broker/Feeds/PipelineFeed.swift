import Core
import Operators
import Streams
import Subjects

/// A subscriber's stream of a pipeline, through resumes and redefinitions.
final class PipelineFeed: Feed, Hashable {
  private let port: BrokerPort
  /// `nil` for a definition that is run without being stored.
  private let stored: StoredPipeline?
  private let parameters: Parameters
  private let options: ReadOptions
  /// `nil` once closed.
  private var wake: (() -> Void)?

  private var instance: PipelineInstance
  /// `nil` if the stream has failed without it.
  private var source: (any Feed)?
  private var failure: StreamError?
  /// Until the reset has been told, the position is the one that caused it.
  private var reset: (reason: ResetReason, position: EventID?)?

  init(
    _ call: PipelineCall, options: ReadOptions, after id: EventID?, port: BrokerPort,
    wake: @escaping () -> Void
  ) throws(BrokerError) {
    self.instance = call.instance
    self.stored = call.stored
    self.parameters = call.parameters
    self.options = options
    self.port = port
    self.wake = wake
    try resume(after: id, wake: wake)
    guard let stored else { return }
    stored.state.withLock { $0.status.subscribers += 1 }
    port.pipelineFeeds[stored.name, default: []].insert(self)
  }

  var position: EventID {
    reset?.position ?? source?.position
      ?? .pipeline(PipelinePosition(tag: instance.tag, place: .run(values: 0)))
  }

  func next(demand: Int) -> FeedEvent? {
    let event: FeedEvent? =
      if let (reason, _) = reset.take() {
        .control(.reset(reason))
      } else if let failure {
        .control(.completion(.failure(failure)))
      } else {
        source?.next(demand: demand)
      }
    guard case .control(let control, var stream) = event else { return event }
    count(control)
    stream.pipeline = instance.name
    return .control(control, stream)
  }

  func hold() { source?.hold() }

  func close() {
    guard wake.take() != nil else { return }
    source?.close()
    guard let stored else { return }
    stored.state.withLock { $0.status.subscribers -= 1 }
    port.pipelineFeeds[stored.name]?.remove(self)
    if port.pipelineFeeds[stored.name]?.isEmpty == true { port.pipelineFeeds[stored.name] = nil }
  }

  /// Starts afresh if the pipeline has been redefined, and fails if it has been deleted.
  func followDefinition() {
    guard let stored, let wake, failure == nil else { return }
    let current = stored.pipeline
    guard current !== instance.pipeline else { return }
    defer { wake() }
    let old = position
    source.take()?.close()
    guard let current else {
      failure = .pipelineDeleted
      return
    }
    reset = (.redefined, old)
    do {
      instance = try PipelineInstance(current, named: stored.name, parameters: parameters)
      try open(wake: wake)
    } catch .invalidParameter(let message) {
      failure = StreamError(code: "invalid_parameter", message: message)
    } catch {
      failure = StreamError(
        code: "limit", message: "There is no room for the new definition's run.")
    }
  }

  private func resume(after id: EventID?, wake: @escaping () -> Void) throws(BrokerError) {
    guard let id else { return try open(wake: wake) }
    let isStateless = instance.pipeline.stateless != nil
    let own = id.pipelines.first { $0.tag.name == instance.tag.name }
    switch own?.place {
    case .log(let bookmark, let partial) where own?.tag == instance.tag:
      return try open(after: bookmark, partial, wake: wake)
    case nil where isStateless && id.pipelines.isEmpty:
      // The id of a value in the source, such as a publisher is given.
      return try open(after: id.bookmark, wake: wake)
    case nil:
      reset = (.unknownID, nil)
    case _?:
      reset = (own?.tag == instance.tag ? .restarted : .redefined, own.map(EventID.pipeline))
    }
    try open(wake: wake)
  }

  private func open(
    after bookmark: Bookmark? = nil, _ partial: PipelinePosition.Partial? = nil,
    wake: @escaping () -> Void
  ) throws(BrokerError) {
    guard let stateless = instance.pipeline.stateless else {
      let permit = try port.broker.pipelines.permitRun()
      source = RunFeed(instance, permit: permit, in: port.environment, wake: wake)
      return
    }
    let projection: Projection
    do {
      projection = try port.projections.acquire(stateless, as: instance, in: port.environment)
    } catch {
      failure = error
      return
    }
    var query = projection.query
    query.options = options.merging(defaults: query.options)
    do {
      let reader = try port.environment.reader(for: query, after: bookmark, wake: wake)
      source = StatelessFeed(
        reader: reader, projection: projection, from: port.projections, partial: partial)
    } catch {
      port.projections.release(projection)
      throw .subject(error)
    }
  }

  private func count(_ event: ControlEvent) {
    switch event {
    case .warning(let error, let suppressed):
      stored?.state.withLock {
        $0.status.skipped += 1 + suppressed
        $0.status.lastError = error
      }
    case .completion(.failure(let error)):
      stored?.state.withLock { $0.status.lastError = error }
    default:
      break
    }
  }

  static func == (lhs: PipelineFeed, rhs: PipelineFeed) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
