import Broker
import Core
import JSON
import Log
import Operators
import Streams
import Subjects
import TestSupport
import Testing

/// A broker with several loops, on a virtual clock and a store that a test drives.
final class World {
  let clock = VirtualClock()
  let store: ManualStore
  let ports: [BrokerPort]
  let limits: Limits

  init(loops: Int = 2, limits: Limits = Limits(), storeKeepsValues: Bool = false) {
    store = ManualStore(keepsValues: storeKeepsValues)
    self.limits = limits
    let broker = Broker(store: store, clock: clock, limits: limits, linger: .seconds(30))
    ports = (0..<loops).map { [clock] _ in
      let loop = clock.makeLoop()
      return BrokerPort(
        to: broker, on: loop, services: Services(outbound: ScriptedOutbound(on: loop)) { _, _ in })
    }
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
    let settings = try SubjectSettings(DefinitionNode(definition), limits: limits)
    if let name = Name(subject) {
      port.subjects.define(name, as: settings) { _ in }
    } else {
      _ = try port.subjects.setDefaults(settings, for: #require(NamePattern(subject)))
    }
    settle()
  }

  func define(pipeline: String, _ definition: JSON) throws {
    try port.define(definition, as: name(pipeline)) { _ in }
    settle()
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

  func request(_ count: Int, for recorder: Recorder) {
    port.request(Demand(count), for: recorder.subscription.status.id) { _ in }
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
