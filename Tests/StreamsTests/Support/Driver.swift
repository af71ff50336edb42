import Core
import JSON
import Signals
import Streams

/// Polls a run of one hand-made stage, and describes its events as text.
final class Driver {
  private final class Count {
    var value = 0
  }

  let run: Run
  private let wakeCount = Count()

  /// How many times the run has asked for a poll.
  var wakes: Int { wakeCount.value }

  init(in environment: BareEnvironment, budget: Int = .max, _ start: @escaping Input.Start) {
    run = Run(of: Self.plan(start), in: environment, budget: budget) { [wakeCount] in
      wakeCount.value += 1
    }
  }

  init(
    in environment: BareEnvironment, restoring snapshot: Snapshot, _ start: @escaping Input.Start
  )
    throws(SnapshotError)
  {
    run = try Run(
      of: Self.plan(start), restoring: snapshot, by: .unchanged, identity: [], in: environment,
      budget: .max
    ) { [wakeCount] in wakeCount.value += 1 }
  }

  func poll(demand: Bool = true) -> String {
    switch run.poll(demand: demand) {
    case .value(let item): item.value.description
    case .pending: "pending"
    case .yielded: "yielded"
    case .stalled(let error): "stalled: \(error.code)"
    case .signal(.completion(.finished)): "finished"
    case .signal(.completion(.failure(let error))): "failed: \(error.code)"
    case .signal, .skipped: "notice"
    }
  }

  func poll(times: Int) -> [String] { (0..<times).map { _ in poll() } }

  private static func plan(_ start: @escaping Input.Start) -> Run.Plan {
    Run.Plan(
      location: StageLocation(id: 0, isEndOfChain: true), meter: Meter(), outline: { [] },
      start: start)
  }
}
