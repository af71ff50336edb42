import Broker
package import Core
import Journal
package import Log
import Subjects

/// Joins a node to the journal: it sends the node's proposals, and applies what comes back.
///
/// It belongs to a loop of its own, which it shares only with the journal and with `Upkeep`. One entry
/// is under way at a time, so that what is proposed meanwhile goes together.
package final class Replica {
  private static let tickInterval = Interval.milliseconds(200)
  /// An entry that the journal took, and has not given back by now, is sent again.
  private static let resendInterval = Interval.seconds(2)

  let forwarder: Forwarder
  private let node: ClusterNode
  private let broker: Broker
  private let journal: any Journal
  private let loop: Loop
  private let catchUp: CatchUp
  private let upkeep: Upkeep
  private var ticker: Timer?

  /// The last command of the entry that is under way, and when to send it again.
  private var sent: (last: UInt64, until: Instant)?
  /// When it first sent an entry since the last one came back.
  private var firstSent: Instant?
  /// Why the journal last refused an entry, since it last gave one back.
  private var lastError: StoreError?
  private var nextHeartbeat = Instant(nanoseconds: .min)

  /// The largest capacity that it has proposed, and has yet to come back.
  private var capacityReported = 0
  private var onceCaughtUp: [() -> Void] = []

  /// The loop keeps the replica alive.
  init(of node: ClusterNode, serving broker: Broker, following journal: any Journal, on loop: Loop)
  {
    self.node = node
    self.broker = broker
    self.journal = journal
    self.loop = loop
    catchUp = CatchUp(of: node, following: journal, on: loop)
    forwarder = Forwarder(of: node, serving: broker, through: journal, catchUp: catchUp, on: loop)
    upkeep = Upkeep(of: node, serving: broker, following: journal, on: loop)
    let replica = LoopBound(self, on: loop)
    node.withLog { log in
      log.proposals.sender = Inbox { replica.send { $0.send() } }
      log.barrierInbox = Inbox { replica.send { $0.takeBarriers() } }
    }
    ticker = Timer(on: loop) { [self] in tick() }
    ticker?.set(after: .zero)
    journal.start(telling: self)
  }

  private var isWithinReach: Bool { forwarder.messageLimit != nil }
  private var hasLeft: Bool { forwarder.hasLeft }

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
    forwarder.hasLeft = true
    node.propose(.leave, from: loop) { _ in completion() }
  }

  private func takeBarriers() {
    let barriers = node.withLog { $0.takeBarriers() }
    catchUp.wait { [self] error in
      let complete = { [node] in
        node.withLog { log in
          for barrier in barriers { log.table.notifier.complete(barrier, with: error) }
        }
      }
      // What the request is about to read should be within its retention.
      if error == nil { upkeep.lookups.afterNextBatch(complete) } else { complete() }
    }
    catchUp.advance()
  }

  private func send() {
    let entry = node.withLog { log -> (bytes: [UInt8], last: UInt64)? in
      let proposals = log.proposals
      if let sent, loop.now < sent.until, proposals.firstNumber ?? .max <= sent.last { return nil }
      if isWithinReach, !hasLeft { log.reporter.reportUrgentChanges() }
      let entry = isWithinReach ? proposals.nextEntry() : nil
      // While one is under way, its return or a tick sends the next, and nobody need wake this loop.
      if let inbox = proposals.sender { log.table.notifier.rearm(inbox, isComing: entry != nil) }
      return entry
    }
    guard let entry else { return }
    firstSent = firstSent ?? loop.now
    sent = (entry.last, loop.now + Self.resendInterval)
    journal.append(entry.bytes) { [self] error in
      guard let error, sent?.last == entry.last else { return }
      sent?.until = loop.now + Self.tickInterval
      lastError = error
    }
  }

  private func tick() {
    ticker?.set(after: Self.tickInterval)
    let isActive = node.withLog { log in
      let proposals = log.proposals
      if proposals.isOverdue || catchUp.isOverdue {
        proposals.giveUp(because: lastError ?? StoreError("NATS is slow to answer"))
      }
      log.proposeChanges()
      guard isWithinReach, !hasLeft else { return false }
      // A heartbeat that comes back also shows that the journal works again.
      if proposals.firstNumber == nil, loop.now >= nextHeartbeat || log.failure != nil {
        proposals.add(Packer.pack(JournalCommand.heartbeat), mayGiveUp: true, reply: nil)
      }
      return true
    }
    catchUp.advance()
    catchUp.askForEnd()
    if isActive { upkeep.tick() }
    forwarder.sharePresence()
    send()
  }
}

extension Replica: JournalFollower {
  package func journalDidOpen(epoch: Epoch, snapshot: [UInt8]?) throws {
    try node.withLog { log in
      log.table.sequencer.adopt(EpochHistory(current: epoch))
      var reader = snapshot.map { SnapshotReader(of: $0, into: log.state) }
      try reader?.restore()
    }
  }

  package func journalIsWithinReach(entryLimit: Int) {
    forwarder.messageLimit = entryLimit
    sent = nil
    node.withLog { $0.proposals.entryLimit = entryLimit }
    tick()
  }

  package func journalIsOutOfReach(because error: StoreError) {
    forwarder.messageLimit = nil
    node.withLog { log in
      log.proposals.giveUp(because: error)
      log.proposeChanges()
    }
    catchUp.advance()
  }

  package func journalRanOutOfRoom(at size: Int) {
    guard size > capacityReported else { return }
    capacityReported = size
    node.propose(.capacity(size), from: loop, mayGiveUp: false) { [self] _ in capacityReported = 0 }
  }

  package func journalHas(_ entry: [UInt8], numbered number: UInt64, at time: Timestamp) throws {
    var broughtNews = false
    let applied = try node.withLog { log in
      let hadNews = log.state.hasNews
      let applied = try log.state.apply(entry, numbered: number, at: time)
      broughtNews = log.state.hasNews && !hadNews
      log.proposeChanges()
      if let compactor = applied.newCompactor {
        upkeep.compactor.compactionDidBegin(on: compactor, in: log)
      }
      if !hasLeft { upkeep.compactor.proposeIfDue(in: log) }
      return applied
    }
    if broughtNews { broker.ports.first?.send { [node] in node.catchUpPipelines(on: $0) } }
    if applied.changesStorage, node.hasJoined, !hasLeft { upkeep.storageDidChange() }
    catchUp.advance()
    guard applied.isOwn else { return }
    lastError = nil
    if let firstSent = firstSent.take() {
      node.leasesHold(until: firstSent + Membership.safeLeaseTime)
    }
    nextHeartbeat = loop.now + Membership.heartbeatInterval
    while let action = onceCaughtUp.popLast() { action() }
    send()
  }

  package func journalIsAsked(_ question: [UInt8], answer: @escaping ([UInt8]) -> Void) {
    forwarder.answer(question, by: answer)
  }
}
