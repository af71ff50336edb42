import Broker
import Core
import JSON
import Signals
import Subjects
import TestSupport

/// A subscriber that asks, stalls, drops its connection with events unread, and resumes.
final class Client {
  enum Kind: CaseIterable {
    case subject, pattern, named, stateless, statelessPattern, stateful, mixed
  }

  private unowned let simulation: Simulation
  private let kind: Kind
  private let subject: String
  private var options = ReadOptions()
  private var auditor: Auditor

  private var connection: (recorder: Recorder, port: BrokerPort)?
  /// How many of the connection's events the client has read. The rest are on the wire.
  private var read = 0
  private var allowed = 0
  private var lastID: String?

  /// Stateless pipelines give two results for each value, so that a resume can fall between them.
  static func definePipelines(in world: World) throws {
    for source in Simulation.subjects + ["s.*"] {
      let suffix = source == "s.*" ? "all" : source
      let twice: JSON = [
        "source": ["subject": .string(source)], "operators": [["map": "{value: ., part: (0, 1)}"]],
      ]
      let kept: JSON = [
        "source": ["subject": .string(source)],
        "operators": [["scan": ["initial": .null, "next": "."]]],
      ]
      try world.define(pipeline: "twice.\(suffix)", twice)
      try world.define(pipeline: "kept.\(suffix)", kept)
    }
  }

  init(in simulation: Simulation) throws {
    self.simulation = simulation
    kind = simulation.random.pick(Kind.allCases)
    subject = simulation.random.pick(Simulation.subjects)
    if kind != .stateful {
      options.buffer = simulation.random.pick([nil, nil, nil, 0, 2])
      options.overflow = simulation.random.pick([nil, nil, nil, nil, .fail])
      options.from = simulation.random.pick([nil, nil, .start, .now, .last(2)])
    }
    auditor = Auditor(in: simulation, options: options, label: "\(kind) \(subject) \(options)")
    try connect(demand: nil)
  }

  func act() throws {
    guard let (recorder, _) = connection else { return try connect(demand: nil) }
    switch simulation.random.number(in: 0..<10) {
    case ..<4: request(simulation.random.pick([1, 1, 3, 20]))
    case ..<7: readEvents(upTo: read + simulation.random.number(in: 1...6))
    case ..<9: recorder.isWritable.toggle()
    default: disconnect()
    }
  }

  func loseConnection() { connection = nil }

  func catchUp() throws {
    if connection == nil { try connect(demand: .unlimited) }
    connection?.recorder.isWritable = true
    request(.max)
  }

  func finish() throws {
    readEvents(upTo: .max)
    auditor.checkNothingIsOwed()
    disconnect()
  }

  private var source: SubscriptionRequest.Source {
    switch kind {
    case .subject: .subject(named: subject)
    case .pattern: .events("s.*")
    case .named: .events("s.a", "s.b", "*.c", "*.a")
    case .stateless: .pipeline(named: "twice.\(subject)")
    case .statelessPattern: .pipeline(named: "twice.all")
    case .stateful: .pipeline(named: "kept.\(subject)")
    case .mixed: .events("s.b", "s.c", pipelines: ["twice.s.a"])
    }
  }

  private func connect(demand: Demand?) throws {
    guard !auditor.hasCompleted else { return }
    var request = SubscriptionRequest(source)
    request.options = options
    request.demand = demand ?? simulation.random.pick([.unlimited, Demand(0), Demand(2)])
    request.resume = lastID.map { EventID($0).map { .after($0) } ?? .foreign }
    if request.resume == .foreign {
      simulation.fault("Weir cannot read its own id \(lastID ?? "")")
    }
    if lastID != nil { simulation.note("resume") }

    let readsOne = [.subject, .stateless, .stateful].contains(kind)
    if lastID == nil || kind == .stateful {
      auditor.begin(
        reading: readsOne ? [subject] : Simulation.subjects, expectingReset: lastID != nil)
    }
    auditor.didConnect(mayRepeatGaps: kind == .statelessPattern)
    (read, allowed) = (0, request.demand.count ?? .max)
    let port = simulation.random.pick(simulation.world.ports)
    var isOver = false
    let recorder = try Recorder(request, on: port) { [unowned self] event in
      if isOver { simulation.fault("\(event.summary) followed the completion") }
      if case .signal(.completion) = event.content { isOver = true }
      checkDemand(for: event)
    }
    connection = (recorder, port)
    lastID = lastID ?? recorder.firstID
  }

  private func checkDemand(for event: Recorder.Event) {
    if (event.id?.utf8.count ?? 0) > 1024 { simulation.fault("an id is too long") }
    guard case .value = event.content else { return }
    allowed -= 1
    if allowed < 0 { simulation.fault("\(event.summary) was sent without demand") }
    if connection?.recorder.isWritable == false {
      simulation.fault("\(event.summary) went to a full socket")
    }
  }

  private func request(_ count: Int) {
    guard let id = connection?.recorder.subscription.status.id else { return }
    allowed = allowed.saturatingAdding(count)
    simulation.random.pick(simulation.world.ports).subscriptions.carryOut(
      .request(Demand(count)), for: id
    ) { _ in
    }
  }

  private func readEvents(upTo end: Int) {
    for event in connection?.recorder.events.prefix(end).dropFirst(read) ?? [] {
      read += 1
      lastID = event.id ?? lastID
      auditor.audit(event)
    }
  }

  private func disconnect() { connection.take()?.recorder.subscription.close() }
}
