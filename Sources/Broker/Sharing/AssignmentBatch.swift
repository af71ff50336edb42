import Core
import JSON
import Log
import Signals
import Streams
import Subjects

/// What an `always` run writes to other logs than its own, until its next commit takes it along.
///
/// A value joins once its subject has room for it. Until then it stays with its operator, and so in
/// the run's snapshot. Each value is thus in exactly one of the two, whenever a commit is made.
final class AssignmentBatch {
  struct Contents {
    let companions: [DurableWrite.Companion]
    /// To be released once the companions have been submitted.
    let reservations: [Reservation]
    let afterCommit: [() -> Void]
  }

  private final class Waiter {
    let assignment: Assignment
    /// `nil` once withdrawn.
    var completion: ((Assignment.Outcome) -> Void)?
    var submission: Submission?

    init(_ assignment: Assignment, completion: @escaping (Assignment.Outcome) -> Void) {
      self.assignment = assignment
      self.completion = completion
    }
  }

  /// With this many bytes, the run takes no more values until it has begun a commit.
  private static let maxSize = 256 << 10
  /// With this many, a commit does not wait for more, since the subjects may retain little.
  private static let ampleSize = 64 << 10

  /// Called when a value that had to wait has joined.
  var onChange: (() -> Void)?
  /// About how many bytes it has.
  private var size = 0

  private let pipeline: Name
  /// Marks its requests for room as the run's.
  private let author: DurableWrite
  private let context: LoopContext
  private var companions: [DurableWrite.Companion] = []
  private var reservations: [Reservation] = []
  private var failures = ValueBatch()
  private var commitActions: [() -> Void] = []
  /// The last value for each subject: of this batch, and of the one that is being committed.
  private var newest: [Name: [UInt8]] = [:]
  private var newestInCommit: [Name: [UInt8]] = [:]
  /// The subjects that it completes.
  private var ended: Set<Name> = []
  /// For each subject, in order. Only the first has asked for room.
  private var waiters: [Name: Deque<Waiter>] = [:]

  init(of pipeline: Name, context: LoopContext) {
    self.pipeline = pipeline
    author = DurableWrite(by: pipeline)
    self.context = context
  }

  var isEmpty: Bool { companions.isEmpty && failures.isEmpty }

  var hasRoom: Bool { size < Self.maxSize }

  /// Whether its commit may wait for more. It may not if the run is suspended until then.
  var mayWait: Bool { size < Self.ampleSize && commitActions.isEmpty }

  func add(_ assignment: Assignment, then completion: @escaping (Assignment.Outcome) -> Void)
    -> Assignment.Ticket
  {
    let waiter = Waiter(assignment, completion: completion)
    if waiters[assignment.subject] == nil, let outcome = askForRoom(waiter) {
      return Assignment.Ticket(outcome: outcome)
    }
    waiters[assignment.subject, default: Deque()].append(waiter)
    return Assignment.Ticket(isWaitingForRoom: true) { [context] in
      waiter.completion = nil
      waiter.submission.map(context.subjects.withdraw)
    }
  }

  /// The last value that the run has assigned to a subject, unless that is committed.
  func uncommittedValue(of subject: Name) -> [UInt8]? { newest[subject] ?? newestInCommit[subject] }

  /// Calls the action once what it has now is committed.
  func afterCommit(_ action: @escaping () -> Void) { commitActions.append(action) }

  func addFailure(_ error: StreamError, of value: Payload) {
    let before = failures.bytes.count
    failures.append { FailureLog.write(error, of: value, to: &$0) }
    size += failures.bytes.count - before
  }

  /// Has the next commit delete the failures so far.
  func clearFailures() {
    failures = ValueBatch()
    let deletion = Change(to: Name(failuresOf: pipeline), ending: .deleted)
    companions.append(DurableWrite.Companion(deletion))
  }

  func take() -> Contents {
    let log = Name(failuresOf: pipeline)
    // A log cannot be deleted and written in one commit, so these then wait for the next.
    if !failures.isEmpty, !companions.contains(where: { $0.change.subject == log }) {
      let change = Change(to: log, values: failures)
      let settings = FailureLog.settings(isDurable: context.storesDefinition(of: pipeline))
      companions.append(DurableWrite.Companion(change, settingsIfNew: settings))
      failures = ValueBatch()
    }
    if !newest.isEmpty {
      newestInCommit = newest
      newest = [:]
      // It goes first, since the other actions may resume the run.
      commitActions.insert({ [self] in newestInCommit = [:] }, at: 0)
    }
    defer {
      companions = []
      reservations = []
      ended = []
      commitActions = []
      size = failures.bytes.count
    }
    return Contents(companions: companions, reservations: reservations, afterCommit: commitActions)
  }

  /// Returns `nil` if it has to wait.
  private func askForRoom(_ waiter: Waiter) -> Assignment.Outcome? {
    guard !ended.contains(waiter.assignment.subject) else { return .completed }
    var change = Change(waiter.assignment)
    change.durableWrite = author
    switch context.subjects.reserve(for: change, then: { [self] in didAnswer(waiter, with: $0) }) {
    case .settled(let outcome):
      return join(waiter.assignment, with: outcome)
    case .waiting(let submission):
      waiter.submission = submission
      return nil
    }
  }

  private func didAnswer(_ first: Waiter, with outcome: SubjectPort.ReservationOutcome) {
    let subject = first.assignment.subject
    first.submission = nil
    waiters[subject]?.popFirst()
    if let completion = first.completion {
      completion(join(first.assignment, with: outcome))
    } else if case .success(let reservation) = outcome {
      context.subjects.release([reservation])
    }
    while let next = waiters[subject]?.first {
      if let completion = next.completion {
        guard let outcome = askForRoom(next) else { break }
        completion(outcome)
      }
      waiters[subject]?.popFirst()
    }
    if waiters[subject]?.isEmpty == true { waiters[subject] = nil }
    onChange?()
  }

  private func join(_ assignment: Assignment, with outcome: SubjectPort.ReservationOutcome)
    -> Assignment.Outcome
  {
    switch outcome {
    case .failure(let refusal):
      return Assignment.Outcome(refusal, by: assignment.subject)
    case .success(let reservation):
      if reservations.isEmpty || !reservations[reservations.count - 1].absorb(reservation) {
        reservations.append(reservation)
      }
      append(assignment)
      if reservation.isLast { ended.insert(assignment.subject) }
      context.services.didPublish(assignment)
      return .published
    }
  }

  private func append(_ assignment: Assignment) {
    if companions.last?.change.subject != assignment.subject {
      companions.append(DurableWrite.Companion(Change(to: assignment.subject)))
    }
    let last = companions.count - 1
    switch assignment.content {
    case .value(let bytes, let hops):
      companions[last].change.values.append { $0 += bytes }
      companions[last].change.extras.provenances.append(Provenance(hops: hops))
      newest[assignment.subject] = bytes
      size += bytes.count + Log.Record.storedOverhead
    case .completion(let completion):
      companions[last].change.extras.ending = Ending(completion)
      ended.insert(assignment.subject)
    }
  }
}
