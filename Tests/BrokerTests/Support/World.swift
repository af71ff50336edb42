import Broker
import Core
import JSON
import LocalLog
import Log
import Operators
import Streams
import Subjects
import TestSupport
import Testing

/// A broker with several loops, on a virtual clock and a store that a test drives.
final class World {
  let clock = VirtualClock()
  private(set) var store: ManualStore
  private(set) var ports: [BrokerPort] = []
  let limits: Limits
  /// Called in the middle of each evaluation of `random`.
  var onRandom: () -> Void = {}

  init(
    loops: Int = 2, limits: Limits = Limits(), isPersistent: Bool = false,
    groupCommitDelay: Interval = .zero
  ) {
    self.limits = limits
    do {
      store = try ManualStore(
        in: isPersistent ? ScratchFolder() : nil, limits: limits, groupCommitDelay: groupCommitDelay
      )
      try start(loops: loops)
    } catch {
      preconditionFailure("\(error)")
    }
  }

  deinit { store.close() }

  /// Loses all that is in memory, and starts again from the files as they are.
  func crash(downFor downtime: Interval = .zero) throws {
    let folder = try ScratchFolder(copying: #require(store.folder))
    store.close()
    store = try ManualStore(
      in: folder, limits: limits, groupCommitDelay: store.groupCommitDelay, journal: store.journal)
    clock.move(to: clock.now + downtime)
    try start(loops: ports.count)
    port.subjects.save { _ in }
    settle()
  }

  /// A copy of the store as it is now, from which `restore` can start.
  func backUp() throws -> ScratchFolder { try ScratchFolder(copying: #require(store.folder)) }

  func restore(_ backup: ScratchFolder) throws {
    store.close()
    store = try ManualStore(in: backup, limits: limits, groupCommitDelay: store.groupCommitDelay)
    try crash()
  }

  /// Stops as on SIGTERM, and starts again.
  func restart(downFor downtime: Interval = .zero) throws {
    port.shutDown {}
    settle()
    try crash(downFor: downtime)
  }

  private func start(loops: Int) throws {
    let options = SubjectTable.Options(clock: clock, limits: limits, linger: .seconds(30))
    let broker = Broker(
      subjects: LocalLog.makeHub(on: store, restoring: store.contents, options: options))
    ports = (0..<loops).map { [clock] _ in
      let loop = clock.makeLoop()
      var services = Services(outbound: ScriptedOutbound(on: loop)) { _, _ in }
      services.random = { [unowned self] in
        onRandom()
        return .random(in: 0..<1)
      }
      return BrokerPort(to: broker, on: loop, services: services)
    }
    try PipelineRestorer(on: ports).restore(store.contents)()
  }

  var loops: [Loop] { ports.map(\.loop) }
  /// Publishers use this loop, and subscribers the last one.
  var port: BrokerPort { ports[0] }

  /// Runs the loops, with a store that works, until nothing is left to do.
  func settle() {
    clock.settle(loops)
    while store.waitingCount > 0 {
      store.answer()
      clock.settle(loops)
    }
  }

  func wait(_ interval: Interval) {
    settle()
    clock.advance(by: interval, running: loops)
    settle()
  }

  func define(_ subject: String, _ definition: JSON) throws {
    let settings = try SubjectSettings(
      DefinitionNode(definition), limits: limits, secrets: port.broker.secrets)
    if let name = Name(subject) {
      port.subjects.editor.define(name, as: settings) { _ in }
    } else {
      _ = try port.subjects.editor.setDefaults(settings, for: #require(NamePattern(subject)))
    }
    settle()
  }

  func define(pipeline: String, _ definition: JSON) throws {
    let box = Box<Result<Bool, BrokerError>>()
    port.editor.define(definition, as: name(pipeline)) { box.value = $0 }
    settle()
    _ = try #require(box.value).get()
  }

  func define(
    always pipeline: String, _ source: JSON, _ operators: JSON..., onChange: JSON = "keep"
  ) throws {
    try define(
      pipeline: pipeline,
      [
        "source": source, "operators": .array(operators),
        "share": ["connect": "always", "onChange": onChange],
      ])
  }

  /// Submits a change without running anything. Its outcome appears in the box.
  @discardableResult
  func submit(_ change: Change, wait: Interval? = nil) -> Box<Submission.Outcome> {
    let box = Box<Submission.Outcome>()
    port.subjects.submit(change, wait: wait) { box.value = $0 }
    return box
  }

  @discardableResult
  func publish(_ subject: String, _ values: JSON...) -> Box<Submission.Outcome> {
    defer { settle() }
    return submit(Change(to: name(subject), values: batch(values)))
  }

  func end(_ subject: String, _ ending: Ending) {
    submit(Change(to: name(subject), ending: ending))
    settle()
  }

  func subscribe(
    _ source: SubscriptionRequest.Source, demand: Int? = nil, options: ReadOptions = ReadOptions(),
    after id: String? = nil
  ) throws -> Recorder {
    var request = SubscriptionRequest(source)
    request.demand = demand.map(Demand.init) ?? .unlimited
    request.options = options
    request.resume = try id.map { .after(try #require(EventID($0))) }
    defer { settle() }
    return try Recorder(request, on: ports[ports.count - 1])
  }

  /// All that a subject or a shared pipeline retains.
  func stored(_ subject: String) -> [JSON] { stored(in: name(subject)) }

  func stored(pipeline: String) throws -> [JSON] {
    stored(in: try #require(try port.runs.log(ofPipeline: name(pipeline), parameters: [])).subject)
  }

  /// The values that an `always` run has skipped.
  func failures(ofPipeline pipeline: String) throws -> [JSON] {
    try port.runs.failureLog(ofPipeline: name(pipeline)).map(stored(in:))?.compactMap {
      $0["value"]
    }
      ?? []
  }

  func activity(ofPipeline pipeline: String) -> PipelineStatus.Activity? {
    port.broker.pipelines.status(of: name(pipeline))?.activity
  }

  private func stored(in log: Name) -> [JSON] {
    var values: [JSON] = []
    port.subjects.history.values(of: log, from: nil, limit: 1 << 20) { history in
      values = (try? history.get().page?.records.map { JSON(minified: $0.bytes) }) ?? []
    }
    settle()
    return values
  }

  func request(_ count: Int, for recorder: Recorder) {
    port.subscriptions.carryOut(.request(Demand(count)), for: recorder.subscription.status.id) {
      _ in
    }
    settle()
  }
}

final class Box<Value> {
  var value: Value?
}

extension Box<Submission.Outcome> {
  var receipt: Receipt? { try? value?.get() }
  var refusal: Refusal? { if case .failure(let refusal) = value { refusal } else { nil } }
}

func name(_ text: String) -> Name {
  guard let name = Name(text) else { preconditionFailure("\(text) is no name") }
  return name
}

func batch(_ values: [JSON]) -> ValueBatch { ValueBatch(values.map { $0.encoded[...] }) }

extension SubscriptionRequest.Source {
  static func subject(named text: String) -> Self { .subject(name(text)) }
  static func pipeline(named text: String) -> Self { .pipeline(name(text), []) }

  static func events(_ patterns: String..., pipelines: [String] = []) -> Self {
    .many(
      subjects: patterns.compactMap(NamePattern.init), pipelines: pipelines.map { (name($0), []) })
  }
}

/// Pieces of definitions.
enum Sample {
  static let sum: JSON = ["scan": ["initial": 0, "next": "$acc + ."]]

  /// Takes one value at a time, and passes it on after a second.
  static let slow: JSON = [
    "flatMap": [
      "maxPublishers": 1,
      "publisher": ["source": ["just": ["$jq": "$outer"]], "operators": [["delay": "1s"]]],
    ]
  ]

  /// Holds a run up, with one value in hand, for as long as the current value of `gate` is false.
  static let gate: JSON = [
    "flatMap": [
      "maxPublishers": 1,
      "publisher": [
        "source": ["subject": "gate"], "operators": [["first": "."], ["map": "$outer"]],
      ],
    ]
  ]

  static func numbers(_ range: some Sequence<Int>) -> [JSON] { range.map { JSON($0) } }
}

extension World {
  func setGate(isOpen: Bool) throws {
    try define("gate", ["kind": "currentValue"])
    publish("gate", .bool(isOpen))
  }

  @discardableResult
  func publish(_ subject: String, all values: [JSON], wait: Interval? = nil) -> Box<
    Submission.Outcome
  > {
    defer { settle() }
    return submit(Change(to: name(subject), values: batch(values)), wait: wait)
  }
}
