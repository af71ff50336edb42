import Core
import Log
import Operators
import Streams
import Subjects

/// Commits what a shared run has done: its output, and with that its state, what it has assigned and
/// skipped, and how far it has read. Either all of it counts or none does.
final class RunCommitter {
  let writer: LogWriter
  /// Only an `always` run has it.
  let durability: RunEnvironment.Durability?
  private let name: Name
  private let context: LoopContext
  private let wake: () -> Void
  private let pacer: CommitPacer
  /// Only a run that outlives the process has one.
  private var checkpointer: Checkpointer?
  /// Whether the run has done any work since the last flush.
  private var hasWorked = false

  /// `wake` is called when it should be flushed. `durability` is taken over from an earlier log.
  init(
    for instance: PipelineInstance, named name: Name, into subject: Name, fence: Fence?,
    durability: RunEnvironment.Durability?, context: LoopContext, wake: @escaping () -> Void
  ) {
    self.name = name
    self.context = context
    self.wake = wake
    pacer = CommitPacer(on: context.loop, wake: wake)
    writer = LogWriter(to: subject, for: instance, fence: fence, context: context)
    self.durability =
      instance.pipeline.isAlways
      ? durability
        ?? RunEnvironment.Durability(
          reader: context.subjects.readers.makeDurableReader(named: name),
          assignments: AssignmentBatch(of: name, context: context))
      : nil
    writer.onChange = wake
    self.durability?.assignments.onChange = wake
    follow(instance)
  }

  /// Whether the run may be polled, with demand if the writer has room.
  var takesMore: Bool {
    (writer.hasRoom || writer.isBlocked)
      && durability?.assignments.hasRoom != false
  }

  /// Whether all that the run has done is committed, right after a flush.
  var isSettled: Bool { !writer.isCommitting && !writer.hasOutput }

  /// Goes on in the same log under another definition.
  func follow(_ instance: PipelineInstance) {
    writer.follow(instance)
    guard context.stores(instance) else { return }
    checkpointer = Checkpointer(
      for: name, fingerprint: instance.pipeline.fingerprint, on: context.loop, wake: wake)
  }

  /// It is called for each poll, so it leaves reading the clock to the flush that follows.
  func runDidWork() { hasWorked = true }

  func requestCheckpoint() { checkpointer?.request() }

  /// Begins a commit, unless one is under way or there is nothing that should go now.
  func flush(_ state: Checkpointer.State, at positions: SourcePositions) {
    if hasWorked {
      checkpointer?.runDidWork()
      pacer.runDidWork(andYielded: state.hasYielded)
    }
    hasWorked = false
    if case .running = state, mayWaitForMore, pacer.delaysCommit(whileYielding: state.hasYielded) {
      return
    }
    writer.flush { hasOutput in
      // Without a store nothing has to be saved before values can be let go of.
      let isDue = checkpointer?.isDue ?? true
      let isUrgent = durability.map { $0.reader.isCommitUrgent || !$0.assignments.isEmpty } == true
      guard hasOutput || isDue || isUrgent else { return nil }
      pacer.commitDidBegin()
      var saving = LogWriter.Saving(checkpoint: checkpointer?.save(state, at: positions))
      guard let durability else { return saving }
      let batch = durability.assignments.take()
      saving.run = DurableWrite(by: name, with: batch.companions)
      saving.reservations = batch.reservations
      var actions = batch.afterCommit + [pacer.commitDidEnd]
      // The holds of a run that cannot be restored just now are all that keeps its inner sources.
      if !state.isSuspended { actions.insert(durability.reader.seal(), at: 0) }
      saving.didCommit = { for action in actions { action() } }
      return saving
    }
  }

  /// Whether the next commit has room for more, and nothing needs it now. A checkpoint becomes due
  /// soon after any work, which bounds the wait.
  private var mayWaitForMore: Bool {
    guard checkpointer?.isDue == false, writer.hasAmpleRoom else { return false }
    return durability.map { !$0.reader.isCommitUrgent && $0.assignments.mayWait } ?? true
  }

  /// Deletes the log of a run that goes on in another, with the same holds.
  func handOver() {
    checkpointer = nil
    writer.deleteLog()
  }

  /// Deletes the log and the failures of a run whose readers have closed, and releases its holds.
  func close() {
    checkpointer = nil
    guard let durability else { return writer.deleteLog() }
    durability.assignments.onChange = nil
    durability.assignments.clearFailures()
    let batch = durability.assignments.take()
    writer.deleteLog(along: DurableWrite(by: name, with: batch.companions))
    context.subjects.release(batch.reservations)
    durability.reader.seal()()
  }
}
