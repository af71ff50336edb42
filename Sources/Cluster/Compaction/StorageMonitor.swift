import Core
import Journal
import Log
import Subjects

/// Measures what the cluster takes in NATS, and logs when retained values fill it. It belongs to the
/// journal's loop.
final class StorageMonitor {
  /// It also measures whenever the journal shows that the archive has changed.
  private static let interval = Interval.seconds(5)

  private let node: ClusterNode
  private let journal: any Journal
  private let loop: Loop
  private let log: (_ message: String, _ isError: Bool) -> Void
  private var nextMeasurement = Instant(nanoseconds: .min)
  private var isMeasuring = false
  private var wasFull = false
  private var wasSnapshotLarge = false

  init(
    of node: ClusterNode, following journal: any Journal, on loop: Loop,
    log: @escaping (String, Bool) -> Void
  ) {
    self.node = node
    self.journal = journal
    self.loop = loop
    self.log = log
  }

  func storageDidChange() {
    nextMeasurement = loop.now
    measureIfDue()
  }

  func measureIfDue() {
    guard !isMeasuring, loop.now >= nextMeasurement else { return }
    isMeasuring = true
    nextMeasurement = loop.now + Self.interval
    journal.measure { [self] result in
      isMeasuring = false
      guard case .success(let usage) = result else {
        nextMeasurement = loop.now
        return
      }
      report(node.withLog { $0.didMeasure(usage) })
      measureIfDue()
    }
  }

  private func report(_ budget: StorageBudget) {
    if budget.isSnapshotLarge != wasSnapshotLarge {
      wasSnapshotLarge.toggle()
      let refusal = "new subjects and keys are refused, since \(StoreError.snapshotIsFull.message)."
      log(
        wasSnapshotLarge ? refusal : "NATS has room for subjects and keys again", wasSnapshotLarge)
    }
    guard budget.isArchiveFull != wasFull else { return }
    wasFull = budget.isArchiveFull
    guard wasFull else { return log("NATS has room for values again", false) }
    let (used, limit) = (budget.usage.blocks.size >> 20, budget.archiveLimit >> 20)
    log(
      "NATS is full: retained values take \(used) MiB of the \(limit) MiB that they may, so new ones are refused. "
        + "Delete subjects, retain less, or give NATS more room.", true)
  }
}
