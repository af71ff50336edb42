import Core
import Journal
import Log
import Subjects

/// Proposes the changes for which their subjects have room, as fast as the journal is compacted.
///
/// No node can evict a value before it is archived, so changes wait here while the backlog is too
/// large. It is behind the hub's lock.
final class ChangeProposer {
  private struct Waiting {
    let clearance: Clearance
    let since: Instant
  }

  /// How long a client's change waits for a compaction.
  private static let timeout = Interval.seconds(30)

  private let state: ReplicatedState
  private let proposals: ProposalQueue
  private var ofClients = Deque<Waiting>()
  /// A run cannot write the same twice, so its changes wait for as long as it takes.
  private var ofRuns = Deque<Waiting>()
  /// The weight of what has been proposed, and has yet to come back.
  private var weightInFlight = 0

  init(to state: ReplicatedState, through proposals: ProposalQueue) {
    self.state = state
    self.proposals = proposals
  }

  private var table: SubjectTable { state.table }

  /// Takes what the table has cleared, and proposes as much as the budget allows.
  func advance(within budget: @autoclosure () -> StorageBudget) {
    var cleared = table.admissions.takeCleared()
    guard !cleared.isEmpty || !ofClients.isEmpty || !ofRuns.isEmpty else { return }
    let budget = budget()
    let now = table.options.clock.now
    repeat {
      for clearance in cleared { route(Waiting(clearance: clearance, since: now)) }
      let room = budget.backlogLimit - state.compaction.backlog
      while weightInFlight < room, !budget.isFullForRuns, let next = ofRuns.popFirst() {
        propose(next.clearance)
      }
      while let next = ofClients.first {
        let error = obstacle(to: next, within: budget, at: now)
        guard error != nil || weightInFlight < room else { break }
        ofClients.popFirst()
        if let error {
          settle(next.clearance, .failure(.unavailable(error)))
        } else {
          propose(next.clearance)
        }
      }
      // Settling one may have made room for others.
      cleared = table.admissions.takeCleared()
    } while !cleared.isEmpty
  }

  private func route(_ waiting: Waiting) {
    let change = waiting.clearance.submission.change
    if change.extras.fence != nil {
      let isOnlyState = change.durableWrite != nil && change.valueCount == 0
      if isOnlyState { propose(waiting.clearance) } else { ofRuns.append(waiting) }
    } else if change.subject.isPrivate {
      settle(waiting.clearance, commitLocally(change))
    } else if change.extras.ending == .deleted, proposals.failure == nil {
      // It makes room, so it waits for none.
      propose(waiting.clearance)
    } else {
      ofClients.append(waiting)
    }
  }

  private func obstacle(to waiting: Waiting, within budget: StorageBudget, at now: Instant)
    -> StoreError?
  {
    if let failure = proposals.failure { return failure }
    let change = waiting.clearance.submission.change
    if budget.isFull, !change.values.isEmpty {
      return budget.isArchiveFull ? .archiveIsFull : .snapshotIsFull
    }
    if budget.isSnapshotLarge,
      table.catalog.established(change.subject) == nil
        || table.keys.isNew(in: change, to: table.catalog[change.subject])
    {
      return .snapshotIsFull
    }
    return now < waiting.since + Self.timeout
      ? nil : StoreError("the journal in NATS is waiting to be compacted")
  }

  private func propose(_ clearance: Clearance) {
    let submission = clearance.submission
    var change = submission.change
    if clearance.count < change.values.count {
      change.values = change.values.part(at: 0..<clearance.count)
    }
    let isOfLeasedRun = change.extras.fence != nil
    let command: [UInt8]
    do throws(Refusal) {
      let subject = table.catalog[change.subject]
      if change.extras.ending == .deleted, subject?.isProvisional != false { throw .notFound }
      if subject == nil { try table.catalog.requireRoom(for: 1) }
      try table.keys.requireRoom(for: change, in: subject)
      let hasWaitedForRoom =
        clearance.reservation != nil && submission.isFromClient && !change.values.isEmpty
      command = try Self.pack(
        change, room: hasWaitedForRoom ? subject.flatMap(RoomBound.init) : nil,
        within: isOfLeasedRun ? .max : proposals.commandLimit)
    } catch {
      return settle(clearance, .failure(error))
    }

    // Its run gives back the room of the companions as soon as it has submitted them.
    let companions = (change.durableWrite?.companions ?? []).compactMap { companion in
      table.catalog[companion.change.subject].map {
        table.admissions.reserve(companion.change.values, in: $0)
      }
    }
    let weight = command.count + change.valueCount * RecordLog.overhead
    weightInFlight += weight
    proposals.add(command, mayGiveUp: !isOfLeasedRun) { [self] result in
      weightInFlight -= weight
      table.release(companions)
      if case .failure(.full) = result { return awaitRoomAgain(clearance) }
      settle(clearance, result.flatMap { $0.receipt.map(Result.success) ?? .failure(.outdated) })
    }
  }

  /// For a change whose room another node has filled first.
  private func awaitRoomAgain(_ clearance: Clearance) {
    table.release(clearance.reservation.map { [$0] } ?? [])
    table.admissions.awaitRoom(for: clearance.submission)
  }

  private func settle(_ clearance: Clearance, _ outcome: Submission.Outcome) {
    if let reservation = clearance.reservation { table.release([reservation]) }
    table.notifier.settle(clearance.submission, outcome)
  }

  /// Of a change that may be divided, it packs as much as fits.
  private static func pack(_ whole: Change, room: RoomBound?, within limit: Int) throws(Refusal)
    -> [UInt8]
  {
    var change = whole
    while true {
      if change.values.bytes.count <= limit {
        let bytes = Packer.pack(JournalCommand.change(change, room: room))
        if bytes.count <= limit { return bytes }
      }
      guard change.isDivisible, change.values.count > 1 else { throw .overMessage(limit: limit) }
      change.values = change.values.part(at: 0..<change.values.count / 2)
    }
  }

  /// Writes to a log that only this node has. It has a sequence of its own, so that the common one
  /// stays alike on all nodes.
  private func commitLocally(_ change: Change) -> Submission.Outcome {
    guard let subject = table.catalog[change.subject] else { return .failure(.notFound) }
    return table.sequencer.withOwnSequence(in: subject) {
      Result { () throws(Refusal) in try table.commit(change, to: subject) }
    }
  }
}
