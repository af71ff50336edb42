import Core
import JSON
import Log
import Operators
import Signals
import Streams
import Subjects

/// Writes a shared run's output to its log, in order and one commit at a time.
///
/// All that the run has emitted is either in the commit under way or in the open change. So a
/// checkpoint that is taken when that change is closed matches the log exactly.
final class LogWriter {
  /// What goes with a commit besides the run's output.
  struct Saving {
    var checkpoint: Checkpoint?
    var run: DurableWrite?
    var reservations: [Reservation] = []
    var didCommit: () -> Void = {}
  }

  /// The most bytes in one commit to disk. Each commit has a checkpoint, so under a backlog larger
  /// ones mean fewer of those.
  private static let storedBatch = 1 << 20

  let subject: Name
  /// Called when the run has gained or lost demand, and so should be polled and then flushed.
  var onChange: (() -> Void)?

  private let context: LoopContext
  private let fence: Fence?
  /// The most that one commit takes. More than the log retains would give live subscribers a gap.
  private var capacity = (values: 1, bytes: 0)
  private var fillsDuringCommit = false
  private var warnings: WarningLimiter
  private var open: Change
  /// Those of the open change. They are kept apart, since each access to its extras is a call.
  private var provenances: [Provenance] = []
  private var attempt: Attempt?

  init(to subject: Name, for instance: PipelineInstance, fence: Fence?, context: LoopContext) {
    self.subject = subject
    self.context = context
    self.fence = fence
    warnings = WarningLimiter(at: context.loop.now)
    open = Change(to: subject)
    follow(instance)
  }

  /// Takes the settings of a definition's log.
  func follow(_ instance: PipelineInstance) {
    let log = instance.pipeline.sharing?.log ?? LogSettings()
    // A log that blocks is the run's demand, so nothing may be taken ahead of it.
    let blocks = log.whenFull.blocks
    fillsDuringCommit = !blocks && context.stores(instance)
    capacity = (
      blocks ? 1 : log.retention.values,
      min(fillsDuringCommit ? Self.storedBatch : Page.size, log.retention.bytes / 2)
    )
  }

  /// A change has its signals after its values, so a signal leaves no room for more of those.
  var hasRoom: Bool {
    (attempt == nil || fillsDuringCommit) && (open.extras.isEmpty || open.extras.signals.isEmpty)
      && open.values.count < capacity.values && open.values.bytes.count <= capacity.bytes
  }

  /// Whether it has room, and has less than half of the values that the log retains. Live subscribers
  /// need the other half, for what they have yet to read of the commit before.
  var hasAmpleRoom: Bool { hasRoom && open.values.count < capacity.values / 2 }

  /// Whether anything has been appended that no commit has taken yet.
  var hasOutput: Bool {
    !open.values.isEmpty || !open.extras.signals.isEmpty || open.extras.ending != nil
  }

  /// Whether it waits for readers or a failing store, rather than for a commit that is under way.
  var isBlocked: Bool { attempt?.isHeldUp == true }

  var isCommitting: Bool { attempt != nil }

  /// Why the store has not taken the commit that is under way, if it has refused it.
  var failure: StoreError? { attempt?.failure }

  /// Has a commit that waits for readers go ahead.
  func force() { attempt?.force() }

  /// Appends a run's value, and as many more as it can push while there is room.
  func append(_ item: Item, andFurtherValuesOf run: Run) {
    append(item)
    guard hasRoom else { return }
    run.push { item in
      append(item)
      return hasRoom
    }
  }

  private func append(_ item: borrowing Item) {
    provenances.append(Provenance(hops: item.hops, time: item.time))
    open.values.append { item.payload.write(to: &$0) }
  }

  func append(_ signal: Signal) {
    open.extras.signals.append(signal)
    guard open.extras.signals.count > StoredSignal.capacity else { return }
    open.extras.signals.remove(at: open.extras.signals.firstIndex(where: \.isWarning) ?? 0)
  }

  func warn(of error: StreamError, mayBeSuppressed: Bool = true) {
    let suppressed = warnings.admit(after: 0, at: context.loop.now, limits: context.limits)
    guard suppressed != nil || !mayBeSuppressed else { return }
    append(.warning(error, suppressed: suppressed ?? 0))
  }

  func complete(with completion: Completion) { open.extras.ending = Ending(completion) }

  /// Begins to commit what has been appended, unless a commit is under way. `save` is told whether
  /// there is anything, and gives the checkpoint that goes with it, or that goes alone.
  func flush(saving save: (_ hasOutput: Bool) -> Saving? = { _ in nil }) {
    guard attempt == nil else { return }
    let hasOutput = hasOutput
    let saving = save(hasOutput)
    guard hasOutput || saving?.checkpoint != nil || saving?.run?.companions.isEmpty == false else {
      return saving?.didCommit() ?? ()
    }
    if let checkpoint = saving?.checkpoint { open.extras.state = checkpoint.edits(for: subject) }
    if !provenances.isEmpty { open.extras.provenances = provenances }
    provenances = []
    open.durableWrite = saving?.run ?? open.durableWrite
    if let fence { open.extras.fence = fence }
    commit(open, then: saving?.didCommit)
    context.subjects.release(saving?.reservations ?? [])
    open = Change(to: subject)
  }

  /// Drops what is not committed yet. A failing store is asked until the log is gone. A leased log
  /// stays, since it is the cluster's.
  func deleteLog(along run: DurableWrite? = nil) {
    onChange = nil
    provenances = []
    open = fence == nil ? Change(deletingLog: subject) : Change(to: subject)
    open.durableWrite = run
    attempt?.withdraw()
    flush()
  }

  private func commit(_ change: Change, then didCommit: (() -> Void)?) {
    attempt = Attempt(change, on: context.subjects, retries: true) { [self] outcome in
      let refused = attempt.take()?.refusedCompanions ?? []
      if case .failure(.neverFits) = outcome {
        return commit(Self.skippingValues(of: change), then: didCommit)
      }
      // A run that has lost its lease is about to be replaced, and its holds must stay until then.
      if outcome != .failure(.outdated) { didCommit?() }
      if onChange != nil, change.extras.ending == nil { warn(ofRefused: refused) }
      if let onChange { onChange() } else { flush() }
    }
    attempt?.onDelay = { [weak self] in self?.onChange?() }
    if isBlocked { onChange?() }
  }

  /// A subject was completed, or there was no room to create it, after the run had assigned to it.
  private func warn(ofRefused companions: [(change: Change, refusal: Refusal)]) {
    for (change, refusal) in companions where !change.values.isEmpty && !change.subject.isPrivate {
      let code = refusal == .completed ? "completed" : "limit"
      let message = "The subject did not take all the values that were assigned to it."
      warn(of: StreamError(code: code, message: message, subject: change.subject))
    }
  }

  private static func skippingValues(of change: Change) -> Change {
    let error = StreamError(
      code: "limit", message: "A value is larger than all that the log retains.")
    var change = change
    change.values = ValueBatch()
    change.extras.provenances = []
    change.extras.signals.insert(.warning(error), at: 0)
    return change
  }
}
