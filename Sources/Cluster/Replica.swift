import Broker
package import Core
import Journal
package import Log
import Subjects

/// Joins a node to the journal: it sends the node's proposals, and applies what comes back.
///
/// It belongs to a loop of its own, which it shares only with the journal. One entry is under way at
/// a time, so that what is proposed meanwhile goes together.
package final class Replica {
  private static let tickInterval = Interval.milliseconds(200)
  /// An entry that the journal took, and has not given back by now, is sent again.
  private static let resendInterval = Interval.seconds(2)

  private let node: ClusterNode
  private let broker: Broker
  private let journal: any Journal
  private let loop: Loop
  private var ticker: Timer?
  private var isWithinReach = false
  /// The last command of the entry that is under way, and when to send it again.
  private var sent: (last: UInt64, until: Instant)?
  /// Why the journal last refused an entry, since it last gave one back.
  private var lastError: StoreError?
  private var nextHeartbeat = Instant(nanoseconds: .min)
  private var isSavingSnapshot = false
  private var hasLeft = false
  private var onceCaughtUp: [() -> Void] = []

  /// The loop keeps the replica alive.
  init(of node: ClusterNode, serving broker: Broker, following journal: any Journal, on loop: Loop)
  {
    self.node = node
    self.broker = broker
    self.journal = journal
    self.loop = loop
    let replica = LoopBound(self, on: loop)
    node.withLog { $0.proposals.sender = Inbox { replica.send { $0.send() } } }
    ticker = Timer(on: loop) { [self] in tick() }
    ticker?.set(after: .zero)
    journal.start(telling: self)
  }

  /// Calls back once this node has caught up with the journal and can write to it.
  package func whenCaughtUp(_ action: @escaping () -> Void) {
    if node.withLog({ $0.failure == nil }) { action() } else { onceCaughtUp.append(action) }
  }

  /// Gives the cluster's admin token, which is this one unless it has another.
  package func agree(onAdminToken token: String, then completion: @escaping (String) -> Void) {
    whenCaughtUp { [self] in
      if let agreed = node.withLog({ $0.state.adminToken }) { return completion(agreed) }
      node.propose(.adminToken(token), from: loop) { [self] _ in
        agree(onAdminToken: token, then: completion)
      }
    }
  }

  /// Gives up this node's leases and readers at once, which would otherwise lapse.
  func leave(then completion: @escaping () -> Void) {
    hasLeft = true
    node.propose(.leave, from: loop) { _ in completion() }
  }

  /// Gives the first answer of another node that is not empty.
  func askOthers(_ question: [UInt8], then completion: @escaping ([UInt8]?) -> Void) {
    let asked = node.withLog(\.state.otherNodes)
    ask(question, of: asked.count) { [self] answer in
      guard answer == nil else { return completion(answer) }
      // The one that knows may have joined so lately that this node has yet to hear of it.
      node.propose(.heartbeat, from: loop) { [self] _ in
        let known = node.withLog(\.state.otherNodes)
        guard !known.isSubset(of: asked) else { return completion(nil) }
        ask(question, of: known.count, then: completion)
      }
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

  private func send() {
    let entry = node.withLog { log -> (bytes: [UInt8], last: UInt64)? in
      let proposals = log.proposals
      if let sent, loop.now < sent.until, proposals.firstNumber ?? .max <= sent.last { return nil }
      let entry = isWithinReach ? proposals.nextEntry() : nil
      // While one is under way, its return or a tick sends the next, and nobody need wake this loop.
      if let inbox = proposals.sender { log.table.notifier.rearm(inbox, isComing: entry != nil) }
      return entry
    }
    guard let entry else { return }
    sent = (entry.last, loop.now + Self.resendInterval)
    journal.append(entry.bytes) { [self] error in
      guard let error, sent?.last == entry.last else { return }
      sent?.until = loop.now + Self.tickInterval
      lastError = error
    }
  }

  private func tick() {
    ticker?.set(after: Self.tickInterval)
    let leftOut = node.follower.leftOut
    node.withLog { log in
      let proposals = log.proposals
      if proposals.isOverdue {
        proposals.giveUp(because: lastError ?? StoreError("NATS is slow to answer"))
      }
      guard isWithinReach, !hasLeft else { return }
      // A heartbeat that comes back also shows that the journal works again.
      if proposals.firstNumber == nil, loop.now >= nextHeartbeat || log.failure != nil {
        proposals.add(Packer.pack(JournalCommand.heartbeat), mayGiveUp: true, reply: nil)
      }
      let lapsed = log.state.lapsedLeases.filter { !leftOut.contains($0) }
      if !lapsed.isEmpty { proposals.propose(.claim(lapsed)) }
      let growth = Self.growthBetweenSnapshots(of: log.table)
      if log.state.snapshots.growth >= growth, !isSavingSnapshot {
        proposals.propose(.snapshot(after: growth))
      }
    }
    send()
  }

  private static func growthBetweenSnapshots(of table: SubjectTable) -> Int {
    let limits = table.options.limits
    // What a snapshot lacks is lost to every node that starts later, so a node that has had to drop
    // values lets the others go first.
    if table.eviction.hasEverEvicted { return 2 * (limits.journal + limits.memory) }
    // Twice the state, so that writing snapshots never takes most of the work.
    return max(limits.journal, 2 * table.retention.memory.used)
  }

  private func save(_ snapshot: Guarded<SnapshotWriter>, after entry: UInt64, keeping: UInt64) {
    isSavingSnapshot = true
    journal.save(snapshotAfter: entry, keeping: keeping) { [hub = broker.subjects] in
      hub.withTable { snapshot[$0].nextPiece() }
    } then: { [self] in
      isSavingSnapshot = false
    }
  }
}

extension Replica: JournalFollower {
  package func journalDidOpen(epoch: Epoch, snapshot: [UInt8]?) throws {
    try node.withLog { log in
      log.table.sequencer.begin(epoch)
      var reader = snapshot.map { SnapshotReader(of: $0, into: log.state) }
      try reader?.restore()
    }
  }

  package func journalIsWithinReach(entryLimit: Int) {
    isWithinReach = true
    sent = nil
    node.withLog { $0.proposals.entryLimit = entryLimit }
    tick()
  }

  package func journalIsOutOfReach(because error: StoreError) {
    isWithinReach = false
    node.withLog { $0.proposals.giveUp(because: error) }
  }

  package func journalHas(_ entry: [UInt8], numbered number: UInt64, at time: Timestamp) throws {
    var broughtNews = false
    var snapshot: (writer: Guarded<SnapshotWriter>, keeping: UInt64)?
    let applied = try node.withLog { log in
      let hadNews = log.state.hasNews
      let previousSnapshot = log.state.snapshots.lastEntry
      let applied = try log.state.apply(entry, numbered: number, at: time)
      broughtNews = log.state.hasNews && !hadNews
      if applied.owesSnapshot {
        snapshot = (Guarded(SnapshotWriter(of: log.state)), previousSnapshot)
      }
      return applied
    }
    if broughtNews { broker.ports.first?.send { [node] in node.catchUpPipelines(on: $0) } }
    if let snapshot { save(snapshot.writer, after: number, keeping: snapshot.keeping) }
    guard applied.isOwn else { return }
    lastError = nil
    nextHeartbeat = loop.now + Membership.heartbeatInterval
    while let action = onceCaughtUp.popLast() { action() }
    send()
  }

  package func journalIsAsked(_ question: [UInt8], answer: @escaping ([UInt8]) -> Void) {
    // The asker waits for as many answers as there are nodes that have joined and not left.
    guard node.hasJoined, !hasLeft else { return }
    var unpacker = Unpacker(question)
    guard let port = broker.ports.first, let order = try? unpacker.take(ForwardedOrder.self) else {
      return answer([])
    }
    let answer = LoopBound(answer, on: loop)
    port.send { port in
      port.subscriptions.carryOutHere(order.order, for: order.id) { status in
        answer.send { $0(ForwardedOrder.answer(with: status)) }
      }
    }
  }
}
