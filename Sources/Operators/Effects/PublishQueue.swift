import Core
import JSON
import Signals
import Streams

/// The publishes that one stage has made and the subjects have yet to answer.
///
/// Dropping it withdraws those that wait for room, so that the publishes of cancelled runs do not
/// pile up behind a full subject.
final class PublishQueue {
  private struct Pending {
    let assignment: Assignment
    let ticket: Assignment.Ticket
  }

  /// Resumes the run when a commit is done. It is an object of its own because the rest of the run
  /// must resume even if this stage has been dropped by then.
  private final class Suspension {
    var resume: (() -> Void)?
  }

  /// A value that pipelines have published this many times is dropped, so that a loop of them ends.
  private static let maxHops = 16

  /// The most publishes, and the most bytes, that share one commit.
  private static let maxBatchCount = 256
  private static let maxBatchBytes = 128 << 10

  private let context: Context
  private let inheritedHops: () -> Int
  /// A publish that is answered before an earlier one leaves `nil` in its place.
  private var pending = SegmentedQueue<Pending?>()
  /// Publishes that were unanswered in a snapshot. They are sent again at the first poll.
  private var restored: [Assignment] = []
  /// The publishes of the open batch, for which the run has not been suspended yet.
  private var awaitingCommit: [Suspension] = []
  /// How many publishes are unanswered.
  private(set) var count = 0
  private(set) var footprint = 0
  /// Lets several publishes share a commit. Whoever sets it must call `closeBatch` before returning
  /// to the loop.
  var allowsBatching = false

  init(in context: Context, inheritedHops: @escaping () -> Int) {
    self.context = context
    self.inheritedHops = inheritedHops
  }

  deinit { for publish in pending.reversed() { publish?.ticket.withdraw() } }

  var isSuperseded: Bool { context.isSuperseded }

  var isFull: Bool { footprint > context.limits.value }

  /// Whether a batch has been started and has room for more.
  var isBatchOpen: Bool {
    awaitingCommit.count < Self.maxBatchCount && footprint < Self.maxBatchBytes
      && !awaitingCommit.isEmpty
  }

  /// Suspends the run until the publishes of the batch are committed.
  func closeBatch() {
    for commit in awaitingCommit { commit.resume = context.suspend(publishing: true) }
    awaitingCommit = []
  }

  /// Publishes a value. `hops` is that of the value which it derives from.
  func publish(_ payload: Payload, after hops: Int, to subject: Name) {
    let hops = max(hops, inheritedHops())
    guard hops < Self.maxHops else {
      return warn("loop", "A value published \(Self.maxHops) times over goes no further.", subject)
    }
    context.meter.spend(bytes: payload.size)
    send(Assignment(.value(payload.encoded, hops: hops + 1), to: subject))
  }

  func complete(_ subject: Name, with completion: Completion) {
    send(Assignment(.completion(completion), to: subject))
  }

  /// Saves the unanswered publishes, to be sent again after a restore. That repeats none in a
  /// durable run, which commits its snapshot and its publishes together.
  func transfer(_ archive: Archive) {
    var unsent = restored.map(SavedAssignment.init)
    archive.transfer(&unsent)
    guard archive.isRestoring else {
      return pending.save(to: archive) { publish in
        var saved = publish.map { SavedAssignment($0.assignment) }
        archive.transfer(&saved)
      }
    }
    // Version 1 has them all in the first list.
    var sent = SegmentedQueue<SavedAssignment?>()
    if archive.version >= 2 { archive.transfer(&sent) }
    for case let saved? in unsent.map(Optional.some) + sent {
      guard let assignment = saved.assignment else { return archive.require(false) }
      restored.append(assignment)
    }
  }

  func resendRestored() {
    guard !restored.isEmpty else { return }
    let assignments = restored
    restored = []
    assignments.forEach(send)
  }

  private func send(_ assignment: Assignment) {
    let index = pending.endIndex
    let suspension = Suspension()
    let ticket = context.environment.publish(assignment) { [weak self] outcome in
      self?.resolve(publishAt: index, as: outcome)
      suspension.resume?()
    }
    if let outcome = ticket.outcome { return report(outcome, of: assignment) }
    if !ticket.isWaitingForRoom { awaitingCommit.append(suspension) }
    if !ticket.allowsMore || !allowsBatching { closeBatch() }
    pending.append(Pending(assignment: assignment, ticket: ticket))
    count += 1
    footprint += assignment.size
  }

  private func resolve(publishAt index: Int, as outcome: Assignment.Outcome) {
    guard pending.indices.contains(index), let assignment = pending[index]?.assignment else {
      return
    }
    pending[index] = nil
    while case .some(nil) = pending.first { pending.popFirst() }
    count -= 1
    footprint -= assignment.size
    report(outcome, of: assignment)
    context.wake()
  }

  private func report(_ outcome: Assignment.Outcome, of assignment: Assignment) {
    switch outcome {
    case .published:
      context.environment.awaitCommit(afterPublishingTo: assignment.subject) {
        context.suspend(publishing: true)
      }
    // Completing a subject twice loses nothing.
    case .completed where assignment.size == 0: break
    case .completed: warn("completed", "The subject has completed.", assignment.subject)
    case .refused(let error):
      guard case .value(let bytes, _) = assignment.content else {
        return context.report(.warning(error))
      }
      context.reportSkip(of: Payload(minified: bytes), because: error)
    }
  }

  private func warn(_ code: String, _ message: String, _ subject: Name) {
    context.report(.warning(StreamError(code: code, message: message, subject: subject)))
  }
}

extension Assignment {
  fileprivate var size: Int { if case .value(let bytes, _) = content { bytes.count } else { 0 } }
}
