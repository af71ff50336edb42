package import Core
import Signals
import Streams
import Subjects

/// One connection's stream. It pulls its feed while the count and the sink both have demand.
///
/// It belongs to its connection's loop. It holds no values: what it has not sent is still in a log.
package final class Subscription: Job {
  /// What whoever knows its id is told of it.
  package struct Status: Hashable, Sendable {
    package let id: SubscriptionID
    package let demand: Demand
    package let delivered: Int
    package let missed: Int

    package init(id: SubscriptionID, demand: Demand, delivered: Int, missed: Int) {
      self.id = id
      self.demand = demand
      self.delivered = delivered
      self.missed = missed
    }
  }

  /// What whoever knows its id may ask of it.
  package enum Order: Sendable {
    case describe
    case request(Demand)
    case cancel
  }

  /// What only the admin is told of it.
  package struct Detail: Sendable {
    package enum Kind: String, Sendable { case subject, pipeline, run, many, group, presence }

    package let status: Status
    package let kind: Kind
    package let name: Name?
    package let lag: Int?
    package internal(set) var user: UserID?
  }

  /// What few subscriptions have. Keeping it apart makes all the others smaller.
  private final class RareState {
    /// How many more values it is to be sent before it finishes.
    var limit = Demand.unlimited
    var missed = 0
  }

  /// After this much, or this many events, the other subscribers on the loop get their turn. It is
  /// under a page, so that subscribers who share pages go through them in step.
  private static let weightPerTurn = Page.size / 2
  private static let eventsPerTurn = 128

  let id = SubscriptionID.random()
  /// The subject or pipeline, if it reads just one.
  let stream: Name?
  let manager: SubscriptionManager

  private var demand: Demand
  private var delivered = 0
  private var rare: RareState?
  /// Both are `nil` once the subscription is over.
  private var feed: (any Feed)?
  private var sink: (any Sink)?
  private var isContinuous = true
  package var isScheduled = false

  init(_ request: SubscriptionRequest, manager: SubscriptionManager) throws(BrokerError) {
    self.manager = manager
    stream = request.source.name
    demand = request.demand
    if request.limit != .unlimited { madeRareState().limit = request.limit }
    let trace = request.isTraced ? makeTrace() : nil
    (feed, isContinuous) = try manager.feeds.openFeed(for: request, trace: trace) { [self] in
      resume()
    }
  }

  package var status: Status {
    Status(id: id, demand: demand, delivered: delivered, missed: rare?.missed ?? 0)
  }

  var detail: Detail {
    let kind: Detail.Kind =
      switch feed {
      case is GroupFeed: .group
      case is PresenceFeed: .presence
      case is PipelineFeed: stream == nil ? .run : .pipeline
      default: stream == nil ? .many : .subject
      }
    manager.refreshViews()
    return Detail(status: status, kind: kind, name: stream, lag: feed?.lag)
  }

  /// The subjects that it reads by their names, rather than by a pattern or through a pipeline.
  var namedSubjects: [Name] {
    feed is SubjectFeed ? stream.map { [$0] } ?? [] : feed?.namedSubjects ?? []
  }

  /// The place before all that the subscriber is owed.
  package var position: EventID { feed?.position ?? .completion }

  /// Whether it reads streams that the id it resumed from was not of, and so cannot go on from.
  package func hasStreams(beyond earlier: EventID) -> Bool {
    guard feed is ManyFeeds else { return false }
    let known = Set(earlier.pipelines.map(\.tag.name))
    return position.bookmark?.hasPatterns(beyond: earlier.bookmark) == true
      || position.pipelines.contains { !known.contains($0.tag.name) }
  }

  /// Begins to send. A subscription that is not started must be closed. One that has been cancelled
  /// in the meantime only says so.
  package func start(to sink: any Sink) {
    guard isOpen else {
      sink.send(.completion(.failure(.cancelled)), from: StreamName(), id: .completion)
      return sink.flush()
    }
    self.sink = sink
    if !isContinuous { sink.send(.reset(.unknownID), from: StreamName(), id: position) }
    run()
  }

  /// Looks for something to send, soon.
  package func resume() { manager.loop.schedule(self) }

  /// Ends the subscription without a word, as when its connection has gone.
  package func close() {
    sink = nil
    guard let feed = feed.take() else { return }
    feed.close()
    manager.didClose(self)
  }

  var isOpen: Bool { feed != nil }

  func carryOut(_ order: Order) -> Status {
    if case .request(let demand) = order { return request(demand) }
    if case .cancel = order { cancel() }
    return status
  }

  /// Returns the status before any of the new demand is used.
  package func request(_ more: Demand) -> Status {
    // What was published before this request came without it, so `buffer` must see that first.
    manager.refreshViews()
    runAtOnce()
    demand.add(more)
    feed?.didRequest(more)
    // And what is published after the reply must find that demand has returned.
    defer { runAtOnce() }
    return status
  }

  private func runAtOnce() {
    feed?.expedite()
    run()
  }

  func cancel() {
    guard let sink else { return close() }
    manager.refreshViews()
    run()
    while case .signal(let gap, let stream) = feed?.takeUntoldGap() {
      send(gap, from: stream, to: sink)
    }
    if isOpen { send(.completion(.failure(.cancelled)), to: sink) }
  }

  package func run() {
    guard let feed, let sink else { return }
    defer { sink.flush() }
    var weight = 0
    for _ in 0..<Self.eventsPerTurn where weight < Self.weightPerTurn {
      let limit = rare?.limit ?? .unlimited
      guard limit.available > 0 else { return send(.completion(.finished), to: sink) }
      guard sink.isWritable else { return feed.trimWithoutDemand() }
      switch feed.next(demand: min(demand.available, limit.available)) {
      case nil:
        return
      case .yield:
        return resume()
      case .values(let batch):
        demand.use(batch.count)
        rare?.limit.use(batch.count)
        delivered += batch.count
        manager.countDelivered(batch.count)
        weight += batch.weight
        sink.send(batch)
      case .signal(let event, let stream):
        send(event, from: stream, to: sink)
      case .streamEnd(let completion, let stream):
        sink.send(end: completion, of: stream, id: position)
      }
      guard isOpen else { return }
    }
    resume()
  }

  private func send(
    _ event: Signal, from stream: StreamName = StreamName(), to sink: any Sink
  ) {
    switch event {
    case .warning(let error, let suppressed):
      let total = manager.admitWarning(for: id, after: suppressed)
      if let total { sink.send(.warning(error, suppressed: total), from: stream, id: nil) }
    case .completion:
      close()
      sink.send(event, from: stream, id: .completion)
    case .gap(let missed, _):
      let rare = madeRareState()
      rare.missed = rare.missed.saturatingAdding(missed ?? 0)
      fallthrough
    case .reset:
      sink.send(event, from: stream, id: position)
    }
  }

  private func madeRareState() -> RareState {
    let rare = rare ?? RareState()
    self.rare = rare
    return rare
  }

  private func makeTrace() -> Trace {
    let start = manager.loop.now
    var suppressed = 0
    return { [weak self] pointer, event in
      guard let self, let content = TimelineEvent.Content(event) else { return }
      guard let sink, sink.isWritable else {
        suppressed += 1
        return
      }
      let event = TimelineEvent(at: manager.loop.now - start, content)
      sink.send(trace: event, ofStage: pointer, suppressed: suppressed)
      suppressed = 0
    }
  }
}
