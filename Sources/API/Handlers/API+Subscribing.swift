import Access
import Broker
import Core
import EventWire
import HTTP
import JSON

extension API {
  func subscribeToSubject(_ request: Request) throws {
    try subscribe(request, to: .subject(request.name()), as: StreamQuery(request))
  }

  func subscribeToPipeline(_ request: Request) throws {
    try subscribe(
      request, to: .pipeline(request.name(), request.query.parameters), as: StreamQuery(request))
  }

  func run(_ request: Request) throws {
    var query = try StreamQuery(request)
    query.isTraced = try request.query.flag("trace")
    request.readDocument(limit: limits.definition, limits: limits) { [self] document in
      let pipeline = try port.compile(JSON(minified: document))
      try subscribe(request, to: .run(pipeline, request.query.parameters), as: query)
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
    var pipelines = names.map { (name: $0, parameters: Parameters()) }
    for (key, text) in request.query.parameters {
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
    var query = try StreamQuery(request)
    query.format.namesStreams = true
    try subscribe(request, to: .many(subjects: patterns, pipelines: pipelines), as: query)
  }

  private func subscribe(
    _ request: Request, to source: SubscriptionRequest.Source, as query: StreamQuery
  ) throws {
    // It is the only answer that stops an EventSource from reconnecting without an error.
    guard query.resume != .after(.completion) else { return request.respond(Response(.noContent)) }
    guard !request.exchange.isShuttingDown else { throw Problem.shuttingDown }
    var wanted = query.request(for: source)
    wanted.claims = request.grant.claims ?? [:]
    var head = Response(streaming: query.format.syntax)
    if request.head.method == .head {
      try port.check(wanted)
      _ = request.exchange.beginStream(head)
      return
    }
    let subscription = try port.subscribe(wanted)
    head.headers.add("Weir-Subscription", subscription.status.id.description)
    guard let stream = request.exchange.beginStream(head) else { return subscription.close() }
    // An id that lacks some of the streams would start them anew at the next resume too.
    let hasNewStreams =
      if case .after(let id) = query.resume { subscription.hasStreams(beyond: id) } else { false }
    func start(on stream: some ResponseStream) {
      ResponseSink(from: subscription, to: stream, format: query.format, payloads: payloads)
        .start(resumedID: hasNewStreams ? nil : query.resumedID, for: request.grant, on: port.loop)
    }
    start(on: stream)
  }
}

extension Query {
  /// The values of the `param.` keys.
  var parameters: Parameters {
    items.filter { $0.key.hasPrefix("param.") }.map { (String($0.key.dropFirst(6)), $0.value) }
  }

  /// The values of a key that repeats, each once.
  fileprivate func distinct<Value: Hashable>(
    _ key: String, as expectation: String, _ parse: (String) -> Value?
  ) throws -> [Value] {
    var (values, seen) = ([Value](), Set<Value>())
    for text in all(key) {
      guard let value = parse(text) else {
        throw Problem.invalidParameter(key, text, expected: expectation)
      }
      if seen.insert(value).inserted { values.append(value) }
    }
    return values
  }
}
