import Access
import Broker
import Core
import EventWire
import HTTP
import JSON
import Users

/// Opens subscriptions, each as a streamed response.
final class EventStreamController {
  /// A subscription that has yet to be answered. It must be begun or closed.
  private struct OpenedStream {
    let subscription: Subscription
    let query: StreamQuery
    let grant: Grant
    var permit: StreamPermit

    consuming func close() {
      subscription.close()
      permit.release()
    }
  }

  private let port: BrokerPort
  private let limits: Limits
  private let bodies: BodyReceiver
  private let context: SinkContext
  private let pacer: Pacer

  init(port: BrokerPort, bodies: BodyReceiver, memory: ReplyMemory) {
    self.port = port
    self.bodies = bodies
    limits = port.broker.limits
    context = SinkContext(memory: memory)
    pacer = Pacer(on: port.loop)
  }

  func subscribeToSubject(_ request: Request) throws {
    try subscribe(request, to: .subject(request.name()), as: StreamQuery(request))
  }

  func subscribeToPresence(_ request: Request) throws {
    try subscribe(request, to: .presence(request.name()), as: StreamQuery(request))
  }

  func subscribeToPipeline(_ request: Request) throws {
    let source = SubscriptionRequest.Source.pipeline(try request.name(), request.query.parameters)
    let query = try StreamQuery(request)
    inTurn(request) { [self] in try subscribe(request, to: source, as: query) }
  }

  func subscribeToGroup(_ request: Request) throws {
    let prefetch = try request.query.count("prefetch", in: 1...Int.max) ?? 1
    try subscribe(
      request, to: .group(request.name(), prefetch: prefetch),
      as: StreamQuery(request, hasPlace: false))
  }

  /// Runs the pipeline that the body defines, without storing it.
  func run(_ request: Request) throws {
    var query = try StreamQuery(request)
    query.isTraced = try request.query.flag("trace")
    bodies.readDocument(request, limit: limits.definition) { [self] document in
      inTurn(request) { [self, query] in
        let pipeline = try port.broker.compiler.compile(JSON(minified: document))
        try subscribe(request, to: .run(pipeline, request.query.parameters), as: query)
      }
    }
  }

  func subscribeToMany(_ request: Request) throws {
    let patterns = try request.query.distinct("subject", as: NamePattern.syntax, NamePattern.init)
    let names = try request.query.distinct("pipeline", as: Name.syntax, Name.init)
    guard !patterns.isEmpty || !names.isEmpty else {
      throw Problem(
        .invalidParameter, "Name at least one stream, with subject=PATTERN or pipeline=NAME.")
    }
    for pattern in patterns { try request.require(.subscribe, on: pattern) }
    for name in names { try request.require(.pipelines, on: name) }
    let pipelines = try Self.assign(request.query.parameters, toPipelines: names)
    var query = try StreamQuery(request)
    query.format.namesStreams = true
    inTurn(request) { [self, query] in
      try subscribe(request, to: .many(subjects: patterns, pipelines: pipelines), as: query)
    }
  }

  /// Subscribing to a pipeline or a pattern can take long, and cannot be suspended.
  private func inTurn(_ request: Request, _ work: @escaping () throws -> Void) {
    pacer.perform { request.attempt(work) }
  }

  /// Gives each `param.PIPELINE.KEY` to the pipeline that it names.
  private static func assign(
    _ parameters: Parameters, toPipelines names: [Name]
  ) throws -> [(name: Name, parameters: Parameters)] {
    var pipelines = names.map { (name: $0, parameters: Parameters()) }
    for (key, text) in parameters {
      // Names have dots too, so the longest that fits is the one meant.
      let owners = names.indices.filter { key.hasPrefix("\(names[$0]).") }
      guard let owner = owners.max(by: { names[$0] < names[$1] }) else {
        throw Problem(
          .invalidParameter,
          "\("param.\(key)".quoted) names no pipeline of this request. Write param.PIPELINE.KEY=VALUE."
        )
      }
      pipelines[owner].parameters.append(
        (String(key.dropFirst(names[owner].description.count + 1)), text))
    }
    return pipelines
  }

  private func subscribe(
    _ request: Request, to source: SubscriptionRequest.Source, as query: StreamQuery
  ) throws {
    // 204 is the only answer that stops an EventSource from reconnecting without an error.
    guard query.resume != .after(.completion) else { return request.respond(Response(.noContent)) }
    guard !request.exchange.isShuttingDown else { throw Problem.shuttingDown }
    var grant = request.grant
    if grant.isAdmin, grant.token == nil, let user = query.user {
      grant = grant.onBehalf(of: user, at: port.loop.date)
    }
    var wanted = query.request(for: source)
    wanted.claims = grant.claims ?? [:]
    wanted.user = grant.user
    wanted.maySetBoundParameters = grant.isAdmin
    if request.head.method == .head {
      try port.subscriptions.check(wanted)
      _ = request.exchange.beginStream(Response(streaming: query.format.syntax))
      return
    }
    var permit = try StreamPermit(for: grant, on: port)
    defer { permit.release() }
    let opened = try OpenedStream(
      subscription: open(wanted, for: grant), query: query, grant: grant, permit: permit.take())
    let topology = port.broker.topology
    guard topology.hasUnannouncedReaders else { return begin(opened, answering: request) }
    // A publish that begins after the first event has to wait for this subscriber, on any node.
    topology.announceReaders(on: port) { [self] in
      request.exchange.runDeferred { beginAfterWaiting(opened, answering: request) }
    }
  }

  private func beginAfterWaiting(_ opened: OpenedStream, answering request: Request) {
    let isShuttingDown = request.exchange.isShuttingDown
    guard let problem = isShuttingDown ? .shuttingDown : opened.grant.tokenProblem(on: port) else {
      return begin(opened, answering: request)
    }
    let user = opened.grant.user
    opened.close()
    // It has counted as present, and a revoked user leaves without a period of grace.
    if let user, port.broker.revocations[user] != nil { port.broker.presence.endGrace(of: user) }
    request.refuse(problem)
  }

  private func begin(_ opened: OpenedStream, answering request: Request) {
    let subscription = opened.subscription
    let query = opened.query
    var head = Response(streaming: query.format.syntax)
    head.headers.add("Weir-Subscription", subscription.status.id.description)
    guard let stream = request.exchange.beginStream(head) else { return opened.close() }
    // If the client's id lacks some of the streams, repeating it would restart those at every resume.
    let hasNewStreams =
      if case .after(let id) = query.resume { subscription.hasStreams(beyond: id) } else { false }
    // This function exists to give the sink the concrete type of the stream.
    func start(on stream: some ResponseStream) {
      ResponseSink(from: subscription, to: stream, format: query.format, context: context)
        .start(
          resumedID: hasNewStreams ? nil : query.resumedID, for: opened.grant,
          holding: opened.permit, on: port)
    }
    start(on: stream)
  }

  private func open(_ wanted: SubscriptionRequest, for grant: Grant) throws -> Subscription {
    let subjects = grant.client == nil ? [] : wanted.source.namedSubjects
    try grant.claim(subjects, on: port)
    do {
      return try port.subscriptions.subscribe(wanted)
    } catch {
      grant.releaseUnused(subjects, on: port)
      throw error
    }
  }
}
