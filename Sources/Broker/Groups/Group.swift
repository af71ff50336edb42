import Core
import Log
import Operators
import Signals
import Subjects

/// Shares the values of a source among workers, until each is acknowledged or dead.
///
/// A group belongs to one loop of one server, and every request for it is brought there. Taking a value
/// writes nothing. Whatever settles one is answered only once it is committed.
final class Group: Job {
  enum Ending {
    case deleted
    /// Another node, or another term of the lease, has it now.
    case moved
  }

  /// Lets its parts, which are made before it, schedule it without keeping it alive.
  private final class Waker {
    weak var group: Group?
    private let loop: Loop

    init(on loop: Loop) { self.loop = loop }

    func wake() { group.map(loop.schedule) }
  }

  /// After this much work, the others on the loop get their turn. A step is what one small value takes.
  private static let stepsPerTurn = 2000
  private static let stepsPerReread = 16
  /// How soon it looks again when it may not deliver, or may not read.
  private static let pollInterval = Interval.milliseconds(200)

  var isScheduled = false
  private let context: LoopContext
  private let committer: GroupCommitter
  private let memory: MemoryCharge
  private let ledger: GroupLedger
  private let workers: WorkerPool
  private let timer: Timer
  private var pusher: Pusher?
  /// The value that is being read back for the next worker.
  private var loading: PendingValue?
  /// Values whose last attempts have failed, and that only their logs have. They are read back one at a
  /// time, since together they could take more than all memory.
  private var dying = Deque<(value: PendingValue, error: StreamError)>()
  private var isLoadingDying = false
  private var lastFailure: (sequence: UInt64, failure: GroupStatus.Failure)?
  private var ending: Ending?

  /// By its return the group has its place in its source.
  init(
    named name: Name, _ record: GroupRecord, storedIn storage: GroupStorage, in context: LoopContext
  ) {
    self.context = context
    let waker = Waker(on: context.loop)
    committer = GroupCommitter(of: name, storedIn: storage, in: context)
    memory = MemoryCharge(to: context.broker.subjects.memory[.bookkeeping])
    let source = GroupSource(record.definition.source, of: name, in: context, wake: waker.wake)
    ledger = GroupLedger(
      record, restoring: storage.saved, reading: source, in: context,
      didChange: committer.noteChange)
    workers = WorkerPool(on: context.loop, wake: waker.wake)
    timer = Timer(on: context.loop, action: waker.wake)
    waker.group = self
    ledger.pending.onReturn = workers.valueDidReturn
    committer.contents = { [ledger, owner = storage.log.description] in
      ledger.takeChanges(for: owner, isStored: $0)
    }
    committer.onCommit = waker.wake
    _ = ledger.read(demand: false)
    committer.flush()
    redefine(as: record.definition)
    context.groups.insert(self)
  }

  var status: GroupStatus {
    var status = ledger.status
    status.workers = pusher == nil ? workers.count : 0
    status.someWorkers = pusher == nil ? workers.listed : []
    if let lastFailure, ledger.pending[lastFailure.sequence] != nil {
      status.lastFailure = lastFailure.failure
    }
    return status
  }

  func redefine(as definition: GroupDefinition) {
    guard ending == nil else { return }
    ledger.definition = definition
    if let target = definition.push {
      if pusher == nil { workers.dismiss(streamsOnly: false, with: .refusal(.pushes)) }
      pusher = pusher ?? Pusher(to: target, in: context)
      pusher?.target = target
    } else {
      pusher.take()?.cancel()
    }
    wake()
  }

  func close(because reason: Ending) {
    guard ending == nil else { return }
    ending = reason
    context.groups.remove(self)
    pusher.take()?.cancel()
    timer.cancel()
    committer.close(deletingLog: reason == .deleted)
    ledger.source.close()
    ledger.source.holds.seal()()
    workers.dismiss(streamsOnly: false, with: .refusal(reason.refusal))
  }

  // MARK: - Requests

  func handle(_ request: GroupRequest, reply: @escaping (GroupReply) -> Void) {
    if let ending { return reply(.refusal(ending.refusal)) }
    let now = context.loop.now
    switch request {
    case .take(let take):
      guard pusher == nil else { return reply(.refusal(.pushes)) }
      context.subjects.views.refresh()
      workers.add(take, reply: reply)
      dispatch()
    case .leave(let worker):
      workers.remove(worker)
      reply(.count(0))
    case .ack(let ids): change(ids, reply: reply, by: ledger.acknowledge)
    case .retry(let ids): change(ids, reply: reply, by: ledger.retry)
    case .drop(let ids): change(ids, reply: reply, by: ledger.drop)
    case .nack(let ids, let attempt, let delay, let reason):
      let error = StreamError(code: "rejected", message: reason ?? "A worker gave the value back.")
      change(ids, reply: reply) {
        whileOut($0, on: attempt) { fail($0, with: error, delay: delay) }
      }
    case .extend(let ids, let attempt):
      let deadline = now + ledger.definition.ackWithin
      change(ids, reply: reply) {
        whileOut($0, on: attempt) { ledger.pending.extend($0, until: deadline) }
      }
    case .listDead(let after, let limit): reply(deadValues(after: after, limit: limit))
    case .seek(let start):
      ledger.seek(to: start)
      answer(0, to: reply)
    case .describe:
      context.subjects.views.refresh()
      dispatch()
      committer.flush()
      committer.whenCommitted { [self] _ in reply(.status(status)) }
    }
  }

  /// Counts the ids for which `body` does something. `nil` stands for those of all dead values.
  private func change(
    _ ids: [DeliveryID]?, reply: @escaping (GroupReply) -> Void, by body: (UInt64) -> Bool
  ) {
    guard let sequences = ids.map(ledger.sequences) ?? ledger.dead.sequences else {
      return reply(.refusal(refusalOfUnknownID))
    }
    answer(sequences.count(where: body), to: reply)
  }

  /// A node that has been cut off may have lost the group to another, whose newer ids it cannot read.
  private var refusalOfUnknownID: GroupReply.Refusal {
    context.broker.topology.holdsItsLeases ? .foreignID : Ending.moved.refusal
  }

  private func answer(_ count: Int, to reply: @escaping (GroupReply) -> Void) {
    wake()
    committer.whenCommitted { reply($0.map { .refusal(.unavailable($0)) } ?? .count(count)) }
  }

  private func whileOut(_ sequence: UInt64, on attempt: Int?, _ body: (PendingValue) -> Void)
    -> Bool
  {
    guard let value = ledger.pending[sequence], value.isOut,
      attempt ?? value.attempt == value.attempt
    else { return false }
    body(value)
    return true
  }

  private func deadValues(after id: DeliveryID?, limit: Int) -> GroupReply {
    guard let sequences = ledger.sequences(of: id.map { [$0] } ?? []) else {
      return .refusal(refusalOfUnknownID)
    }
    let entries = ledger.dead.entries(after: sequences.first, limit: limit + 1)
    var size = 0
    let page = entries.prefix(limit).prefix { entry in
      defer { size += entry.delivery.value.count }
      return size < context.limits.value
    }
    return .deliveries(page.map(\.delivery), hasMore: page.count < entries.count)
  }

  // MARK: - Delivering

  /// Requests that came in one pass of the loop share the commit that this begins.
  func run() {
    dispatch()
    committer.flush()
  }

  private func wake() { context.loop.schedule(self) }

  private func dispatch() {
    guard ending == nil else { return }
    let now = context.loop.now
    while let value = ledger.pending.firstDue(at: now) {
      if value.isOut {
        fail(value, with: .lapsed, delay: .zero)
      } else if ledger.isStillLogged(value) {
        ledger.pending.makeReady(value)
      } else {
        ledger.lose(value)
      }
    }
    // A node that has been cut off may have lost the group to another, where values have been settled since.
    let mayDeliver = context.broker.topology.holdsItsLeases
    var steps = 0
    while steps < Self.stepsPerTurn,
      let spent = setNextAside() ?? step(at: now, mayDeliver: mayDeliver)
    {
      steps += spent
    }

    let hasYielded = steps >= Self.stepsPerTurn
    if hasYielded || committer.canFlush { wake() }
    var deadline = ledger.pending.nextDeadline
    if !mayDeliver || !ledger.hasRoomForDead {
      let nextPoll = now + Self.pollInterval
      deadline = min(deadline ?? nextPoll, nextPoll)
    }
    if let deadline { timer.set(at: deadline) } else { timer.cancel() }
    memory.size = ledger.pending.footprint + ledger.dead.footprint
    workers.answerTakes(mayHaveMore: hasYielded || loading != nil || ledger.source.isLoading)
    tellOfCompletion()
  }

  /// Delivers a value, or reads one. Returns the steps that it took, or `nil` if there was nothing to do.
  private func step(at now: Instant, mayDeliver: Bool) -> Int? {
    let worker = mayDeliver ? pusher.map(\.workerWithRoom) ?? workers.next : nil
    guard let worker, let value = ledger.pending.next else {
      return ledger.read(demand: worker != nil || ledger.wantsToReadAhead)
    }
    guard value.bytes != nil else { return load(value) }
    let time = pusher.map { $0.target.timeout + .seconds(1) } ?? ledger.definition.ackWithin
    guard let delivery = ledger.pending.deliver(value, to: worker, until: now + time) else {
      return nil
    }
    if let pusher {
      pusher.post(delivery) { [self] in didPush(value, onAttempt: delivery.attempt, failure: $0) }
    } else {
      workers.give(delivery, to: worker)
    }
    return 1
  }

  /// Reads a dying value back, and sets it aside. Returns the steps that it took, or `nil` if none can go now.
  private func setNextAside() -> Int? {
    guard !isLoadingDying, !dying.isEmpty, ledger.maySetAside, let (value, error) = dying.popFirst()
    else {
      return nil
    }
    isLoadingDying = true
    var size = 0
    withBytes(of: value) { [self] in
      isLoadingDying = false
      size = value.bytes?.count ?? 0
      ledger.setAside(value, because: error)
    }
    return Self.stepsPerReread + size / GroupLedger.bytesPerStep
  }

  /// The values behind it wait, so that the order holds.
  private func load(_ value: PendingValue) -> Int? {
    guard loading == nil else { return nil }
    loading = value
    withBytes(of: value) { [self] in loading = nil }
    return loading == nil ? Self.stepsPerReread : nil
  }

  private func didPush(_ value: PendingValue, onAttempt attempt: Int, failure: StreamError?) {
    if let failure {
      if value.isOut, value.attempt == attempt { fail(value, with: failure, delay: nil) }
    } else if !value.isSettled {
      _ = ledger.acknowledge(value.sequence)
    }
    wake()
  }

  /// Ends an attempt. Without a `delay`, the backoff says when the next is due.
  private func fail(_ value: PendingValue, with error: StreamError, delay: Interval?) {
    guard ledger.isStillLogged(value) else { return ledger.lose(value) }
    lastFailure = (value.sequence, GroupStatus.Failure(attempt: value.attempt, error: error))
    guard value.attempt < ledger.definition.attempts ?? .max else {
      if value.bytes != nil, value.place == nil || ledger.maySetAside {
        return ledger.setAside(value, because: error)
      }
      ledger.pending.markDying(value)
      return dying.append((value, error))
    }
    let backoff = ledger.definition.backoff
    let wait =
      delay
      ?? backoff.wait(
        afterAttempt: value.attempt, atLeast: error.requestedDelay,
        random: context.services.random())
    if wait > .zero {
      ledger.pending.delay(value, until: context.loop.now + wait)
    } else {
      ledger.pending.makeReady(value)
    }
  }

  /// By the call of `body`, the value has its bytes or is settled.
  private func withBytes(of value: PendingValue, _ body: @escaping () -> Void) {
    guard value.bytes == nil, let place = value.place else { return body() }
    ledger.source.reread(at: place) { [self] bytes in
      if let bytes {
        ledger.pending.restoreBytes(bytes, of: value)
      } else if !value.isSettled {
        ledger.lose(value)
      }
      body()
      wake()
    }
  }

  private func tellOfCompletion() {
    guard ledger.pending.count == 0, workers.hasStreams, committer.isIdle,
      let completion = ledger.source.completion
    else { return }
    workers.dismiss(streamsOnly: true, with: .completion(completion))
  }
}

extension Group: Hashable {
  static func == (lhs: Group, rhs: Group) -> Bool { lhs === rhs }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

extension Group.Ending {
  fileprivate var refusal: GroupReply.Refusal {
    self == .deleted
      ? .unknownGroup : .unavailable(StoreError("the group is moving to another node"))
  }
}

extension StreamError {
  fileprivate static var lapsed: Self {
    Self(code: "lapsed", message: "No worker acknowledged the value in time.")
  }
}
