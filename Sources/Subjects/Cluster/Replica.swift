package import Core
package import Log

/// Joins a hub to a journal, on a loop of its own: it sends the agenda, and enacts what comes back.
package final class Replica {
  /// What the broker does for it. Both are called on the replica's loop.
  package struct Hooks {
    let definitionsDidChange: () -> Void
    /// No bytes mean that this node has no answer.
    let answer: (_ question: [UInt8], _ reply: @escaping @Sendable ([UInt8]) -> Void) -> Void

    package init(
      definitionsDidChange: @escaping () -> Void,
      answer: @escaping ([UInt8], @escaping @Sendable ([UInt8]) -> Void) -> Void
    ) { (self.definitionsDidChange, self.answer) = (definitionsDidChange, answer) }
  }

  private static let tickInterval = Interval.milliseconds(200)
  /// An entry that the journal took, and has not given back by now, is sent again.
  private static let resendInterval = Interval.seconds(2)

  private let hub: SubjectHub
  private let journal: any Journal
  private let loop: Loop
  private let hooks: Hooks
  private var ticker: Timer?

  private var isWithinReach = false
  /// The last motion of the entry that is under way, and when to send it again.
  private var sent: (last: UInt64, until: Instant)?
  private var nextBeat = Instant(nanoseconds: .min)
  private var isSavingSnapshot = false
  private var hasLeft = false
  private var onceInTouch: [() -> Void] = []

  /// The hub must have been made for a cluster. The loop keeps the replica alive.
  package init(of hub: SubjectHub, following journal: any Journal, on loop: Loop, hooks: Hooks) {
    (self.hub, self.journal, self.loop, self.hooks) = (hub, journal, loop, hooks)
    let replica = LoopBound(self, on: loop)
    withCluster { $1.inbox.wake = { replica.send { $0.send() } } }
    ticker = Timer(on: loop) { [self] in tick() }
    ticker?.set(after: .zero)
    journal.start(telling: self)
  }

  /// Calls back once this node has caught up with the journal and can write to it.
  package func whenInTouch(_ action: @escaping () -> Void) {
    if withCluster({ table, _ in table.failure == nil }) {
      action()
    } else {
      onceInTouch.append(action)
    }
  }

  /// Gives the cluster's admin token, which is this one unless it has another.
  package func agree(onAdminToken token: String, then completion: @escaping (String) -> Void) {
    whenInTouch { [self] in
      if let agreed = withCluster({ $1.agreement.adminToken }) { return completion(agreed) }
      propose(.adminToken(token)) { [self] in agree(onAdminToken: token, then: completion) }
    }
  }

  /// Gives up this node's leases and readers at once, which would otherwise lapse.
  package func leave(then completion: @escaping () -> Void) {
    hasLeft = true
    propose(.leave, then: completion)
  }

  /// Gives the first answer of another node that is not empty.
  package func askOthers(_ question: [UInt8], then completion: @escaping ([UInt8]?) -> Void) {
    let asked = others
    ask(question, of: asked.count) { [self] answer in
      guard answer == nil else { return completion(answer) }
      // The one that knows may have joined so lately that this node has yet to hear of it.
      propose(.beat) { [self] in
        let known = others
        known.isSubset(of: asked)
          ? completion(nil) : ask(question, of: known.count, then: completion)
      }
    }
  }

  private var others: Set<UInt64> {
    withCluster { table, cluster in
      let (agreement, now) = (cluster.agreement, table.lastCommitTime)
      return Set(
        agreement.members.keys.filter { $0 != cluster.node && agreement.isAlive($0, at: now) })
    }
  }

  private func ask(
    _ question: [UInt8], of count: Int, then completion: @escaping ([UInt8]?) -> Void
  ) {
    guard count > 0, isWithinReach else { return completion(nil) }
    var awaited = count
    journal.ask(question) { answer in
      awaited -= 1
      if answer == [], awaited > 0 { return true }
      completion(answer == [] ? nil : answer)
      return false
    }
  }

  private func propose(_ motion: Motion, then completion: @escaping () -> Void) {
    let completion = LoopBound(completion, on: loop)
    hub.withTable { $0.propose(motion, for: .reply { _ in completion.send { $0() } }) }
  }

  private func send() {
    let entry = withCluster { _, cluster -> (bytes: [UInt8], last: UInt64)? in
      // One at a time, so that what comes meanwhile goes together.
      if let sent, loop.now < sent.until, cluster.agenda.firstNumber ?? .max <= sent.last {
        return nil
      }
      let entry = isWithinReach ? cluster.agenda.entry(from: cluster.node) : nil
      // While one is under way, its return or a tick sends the next, and nobody need wake this loop.
      cluster.inbox.isSignalled = entry != nil
      return entry
    }
    guard let entry else { return }
    sent = (entry.last, loop.now + Self.resendInterval)
    journal.append(entry.bytes) { [self] error in
      guard let error, sent?.last == entry.last else { return }
      sent?.until = loop.now + Self.tickInterval
      withCluster { $1.lastError = error }
    }
  }

  private func tick() {
    ticker?.set(after: Self.tickInterval)
    withCluster { table, cluster in
      if let deadline = cluster.agenda.firstDeadline, deadline <= loop.now {
        table.loseTouch(because: cluster.lastError ?? StoreError("NATS is slow to answer"))
      }
      guard isWithinReach, !hasLeft else { return }
      let isIdle = cluster.agenda.firstNumber == nil
      if isIdle, loop.now >= nextBeat || table.failure != nil {
        table.enqueue(Packer.pack(Motion.beat), for: nil)
      }
      let lapsed = cluster.agreement.lapsedLeases(at: table.lastCommitTime).filter {
        !cluster.leftOut.contains($0)
      }
      if !lapsed.isEmpty { table.propose(.claim(lapsed)) }
      // Twice the state, so that writing snapshots never takes most of the work.
      var growth = max(table.limits.journal, 2 * table.memory)
      // What a snapshot lacks is lost to every node that starts later, so the others go first.
      if cluster.hasShed { growth = 2 * (table.limits.journal + table.limits.memory) }
      if cluster.agreement.growth >= growth, !isSavingSnapshot {
        table.propose(.snapshot(after: growth))
      }
    }
    send()
  }

  private func withCluster<Result>(_ body: (SubjectTable, Membership) throws -> Result) rethrows
    -> Result
  {
    try hub.withTable { table in
      guard let cluster = table.cluster else { preconditionFailure("The hub is not a cluster's") }
      return try body(table, cluster)
    }
  }
}

extension Replica: JournalFollower {
  package func journalDidOpen(epoch: Epoch, snapshot: [UInt8]?) throws {
    try withCluster { table, cluster in
      table.history = StoreHistory(epochs: EpochHistory(current: epoch))
      if let snapshot { try table.restore(snapshot: snapshot, in: cluster) }
    }
  }

  package func journalIsWithinReach(entryLimit: Int) {
    (isWithinReach, sent) = (true, nil)
    withCluster { $1.agenda.entryLimit = entryLimit }
    tick()
  }

  package func journalIsOutOfReach(because error: StoreError) {
    isWithinReach = false
    hub.withTable { $0.loseTouch(because: error) }
  }

  package func journalHas(_ entry: [UInt8], numbered number: UInt64, at time: Timestamp) throws {
    var (isOwn, hasNews) = (false, false)
    var snapshot: (state: ClusterSnapshot, keeping: UInt64)?
    try withCluster { table, cluster in
      let (hadNews, previous) = (cluster.hasNews, cluster.agreement.lastSnapshot)
      isOwn = try table.enact(entry, numbered: number, at: time, in: cluster)
      hasNews = cluster.hasNews && !hadNews
      if isOwn { cluster.lastError = nil }
      guard cluster.owesSnapshot else { return }
      cluster.owesSnapshot = false
      snapshot = (ClusterSnapshot(of: table, in: cluster), previous)
    }
    if hasNews { hooks.definitionsDidChange() }
    if let (state, keeping) = snapshot {
      isSavingSnapshot = true
      journal.save(snapshotAfter: number, keeping: keeping) { [hub] in
        hub.withTable { _ in state.nextPiece() }
      } then: { [self] in
        isSavingSnapshot = false
      }
    }
    guard isOwn else { return }
    nextBeat = loop.now + Member.beatInterval
    while let action = onceInTouch.popLast() { action() }
    send()
  }

  package func journalIsAsked(_ question: [UInt8], answer: @escaping ([UInt8]) -> Void) {
    // Only those that the asker counts on may answer.
    guard withCluster({ $1.hasJoined }), !hasLeft else { return }
    let answer = LoopBound(answer, on: loop)
    hooks.answer(question) { bytes in answer.send { $0(bytes) } }
  }
}
