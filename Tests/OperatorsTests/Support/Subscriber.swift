import Core
import JSON
import Operators
import Signals
import Streams
import TestSupport
import Testing

/// Pulls one run as a connection would, records its events, and holds it to the promises.
final class Subscriber: Job {
  let environment: FakeEnvironment
  var isScheduled = false
  /// In the form that a simulation reports them.
  private(set) var events: [JSON] = []
  private(set) var items: [Item] = []
  private(set) var yields = 0
  private(set) var subscription: Run?
  /// Each restore goes on under the next of these.
  private var pipelines: [Pipeline]
  private let arguments: Arguments
  private let budget: Int
  /// If set, the run is saved before each poll, and restored after every so many saves.
  private let savesPerRestore: Int?
  private var saves = 0
  private var parts = Snapshot.Parts()
  private var demand: Int
  private var yieldsInARow = 0
  private var isOver = false

  init(
    to definition: JSON, in environment: FakeEnvironment = FakeEnvironment(), demand: Int = .max,
    params: JSON.Object = [:], claims: JSON.Object = [:], budget: Int = Run.standardBudget,
    library: Library = Library(), savesPerRestore: Int? = nil, edits: [JSON] = []
  ) throws {
    self.environment = environment
    self.demand = demand
    self.budget = budget
    self.savesPerRestore = savesPerRestore
    pipelines = try ([definition] + edits).map {
      try Pipeline($0, limits: environment.limits, library: library)
    }
    let pipeline = pipelines[0]
    arguments = try pipeline.arguments(values: params).with(claims: claims)
    subscription = pipeline.start(arguments, in: environment, budget: budget, wake: wake)
    request(0)
  }

  private var wake: () -> Void {
    { [weak self] in if let self { self.environment.loop.schedule(self) } }
  }

  var values: [JSON] { items.map(\.value) }
  var failureCode: String? { events.last?["fail"]?["code"]?.string }

  func request(_ count: Int) {
    demand = demand.saturatingAdding(count)
    environment.loop.schedule(self)
    settle()
  }

  func cancel() {
    subscription?.cancel()
    isOver = true
    #expect(environment.isQuiet, "A cancelled run has released everything")
    #expect(subscription?.footprint == 0)
  }

  func settle() { environment.clock.settle([environment.loop]) }

  /// The whole snapshot, as a store would hold it.
  func save() -> Snapshot? {
    guard let changes = subscription?.saveChanges() else { return nil }
    for shelf in changes.droppedPartSets { parts[shelf] = nil }
    for (shelf, changed) in changes.parts {
      parts[shelf] = parts[shelf, default: [:]].merging(changed) { $1 }.filter { $1 != nil }
    }
    return Snapshot(bytes: changes.bytes, parts: parts)
  }

  /// Saves the run, drops it, and after `downtime` goes on with one restored from the bytes.
  func restart(after downtime: Interval = .zero) throws {
    guard let snapshot = save() else { return }
    environment.isDown = true
    subscription = nil
    environment.isDown = false
    environment.clock.advance(to: environment.clock.now + downtime, running: [])
    pipelines.append(pipelines.removeFirst())
    parts = [:]
    subscription = try pipelines[0].start(
      arguments, in: environment, restoring: snapshot, budget: budget, wake: wake)
  }

  func run() {
    while let event = poll() {
      yieldsInARow = if case .yielded = event { yieldsInARow + 1 } else { 0 }
      switch event {
      case .pending: return
      case .yielded:
        yields += 1
        return environment.loop.schedule(self)
      case .value(let item):
        #expect(demand > 0, "No value comes without demand")
        demand -= 1
        items.append(item)
        record("value", item.value)
      case .signal(.gap(let missed, _)): record("gap", missed.map { JSON($0) } ?? .null)
      case .signal(.reset(let reason)): record("reset", .string(reason.rawValue))
      case .signal(.warning(let error, _)), .skipped(let error, _): record("warning", error.json)
      case .stalled(let error): record("stall", error.json)
      case .signal(.completion(let completion)):
        if case .failure(let error) = completion {
          record("fail", error.json)
        } else {
          record("finish", true)
        }
        isOver = true
        #expect(environment.isQuiet, "A completed run has released everything")
      }
    }
  }

  private func poll() -> RunEvent? {
    // A restored run looks at all its stages again, which on a tiny budget takes several turns.
    if let savesPerRestore, yieldsInARow < 8 || yieldsInARow.nonzeroBitCount == 1 {
      saves += 1
      #expect(throws: Never.self) {
        if saves.isMultiple(of: savesPerRestore) { try restart() } else { _ = save() }
      }
    }
    return subscription?.poll(demand: demand > 0)
  }

  private func record(_ kind: String, _ data: JSON) {
    #expect(!isOver, "Nothing follows the end")
    events.append(["at": JSON(environment.clock.now.nanoseconds / 1_000_000), kind: data])
  }
}
