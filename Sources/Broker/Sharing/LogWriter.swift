import Core
import JSON
import Log
import Operators
import Streams
import Subjects

/// Writes a shared run's output to its log, in order and one commit at a time.
///
/// All that the run has emitted is either in the commit under way or in the open change. So a
/// checkpoint that is taken when that change is closed matches the log exactly.
final class LogWriter {
  /// A checkpoint, and what to do once it is committed.
  typealias Saving = (checkpoint: Checkpoint, didCommit: () -> Void)

  /// A commit to disk takes long enough for a run to make this much meanwhile.
  private static let storedBatch = 256 << 10

  let subject: Name
  /// Called when the run has gained or lost demand, and so should be polled and then flushed.
  var onChange: (() -> Void)?

  private let port: BrokerPort
  private let fence: Fence?
  /// The most that one commit takes. More than the log retains would give live subscribers a gap.
  private let capacity: (values: Int, bytes: Int)
  private let fillsDuringCommit: Bool
  private var warnings: WarningLimiter
  private var open: Change
  private var attempt: Attempt?

  init(to subject: Name, for instance: PipelineInstance, fence: Fence?, port: BrokerPort) {
    self.subject = subject
    self.port = port
    self.fence = fence
    let log = instance.pipeline.sharing?.log ?? LogSettings()
    // A log that blocks is the run's demand, so nothing may be taken ahead of it.
    let blocks = log.whenFull == .block
    fillsDuringCommit = !blocks && port.stores(instance)
    capacity = (
      blocks ? 1 : log.retention.values,
      min(fillsDuringCommit ? Self.storedBatch : Page.size, log.retention.bytes / 2)
    )
    warnings = WarningLimiter(at: port.loop.now)
    open = Change(to: subject)
  }

  /// A change has its notes after its values, so a note leaves no room for more of those.
  var hasRoom: Bool {
    (attempt == nil || fillsDuringCommit) && open.extras.notes.isEmpty
      && open.values.count < capacity.values && open.values.bytes.count <= capacity.bytes
  }

  /// Whether it waits for readers or a failing store, rather than for a commit that is under way.
  var isBlocked: Bool { attempt?.isHeldUp == true }

  func append(_ item: Item) {
    open.extras.hops.append(UInt8(clamping: item.hops))
    open.values.append { item.payload.write(to: &$0) }
  }

  func append(_ note: Note) {
    open.extras.notes.append(note)
    guard open.extras.notes.count > PlacedNote.capacity else { return }
    open.extras.notes.remove(at: open.extras.notes.firstIndex(where: \.isWarning) ?? 0)
  }

  func warn(of error: StreamError, mayBeSuppressed: Bool = true) {
    let suppressed = warnings.admit(after: 0, at: port.loop.now, limits: port.broker.limits)
    guard suppressed != nil || !mayBeSuppressed else { return }
    append(.warning(error: error.json.encoded, suppressed: suppressed ?? 0))
  }

  func complete(with completion: Completion) { open.extras.ending = Ending(completion) }

  /// Begins to commit what has been appended, unless a commit is under way. `save` is told whether
  /// there is anything, and gives the checkpoint that goes with it, or that goes alone.
  func flush(saving save: (_ hasOutput: Bool) -> Saving? = { _ in nil }) {
    guard attempt == nil else { return }
    let hasOutput = !open.values.isEmpty || !open.extras.notes.isEmpty || open.extras.ending != nil
    let saving = save(hasOutput)
    guard hasOutput || saving != nil else { return }
    open.extras.checkpoint = saving?.checkpoint
    if let fence { open.extras.fence = fence }
    commit(open, then: saving?.didCommit)
    open = Change(to: subject)
  }

  /// Drops what is not committed yet. A failing store is asked until the log is gone. A leased log
  /// stays, since it is the cluster's.
  func deleteLog() {
    onChange = nil
    open = Change(to: subject, ending: fence == nil ? .deleted : nil)
    attempt?.withdraw()
    flush()
  }

  private func commit(_ change: Change, then didCommit: (() -> Void)?) {
    attempt = Attempt(change, on: port.subjects, retries: true) { [self] outcome in
      attempt = nil
      if case .failure(.neverFits) = outcome {
        return commit(Self.skippingValues(of: change), then: didCommit)
      }
      didCommit?()
      if let onChange { onChange() } else { flush() }
    }
    attempt?.onDelay = { [weak self] in self?.onChange?() }
    if isBlocked { onChange?() }
  }

  private static func skippingValues(of change: Change) -> Change {
    let error = StreamError(
      code: "limit", message: "A value is larger than all that the log retains.")
    var change = change
    (change.values, change.extras.hops) = (ValueBatch(), [])
    change.extras.notes.insert(.warning(error: error.json.encoded, suppressed: 0), at: 0)
    return change
  }
}
