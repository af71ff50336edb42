package import Broker
package import Core
package import Journal
package import Log
package import Subjects
package import Users

/// One server's part in a cluster: the hub of its subjects, and the topology of its broker.
///
/// Any thread may use it. It does nothing until `join` has given it a journal to follow.
package final class ClusterNode: Topology {
  package let hub: SubjectHub
  package let isCluster = true
  let follower = PipelineFollower()
  let archive = ClusterArchive()
  private let log: Guarded<ReplicatedLog>
  private let replica = Locked<LoopBound<Replica>?>(nil)

  private let leasesEnd = Locked(Instant(nanoseconds: .min))

  /// No other node may have had the `id`, and it must not be 0.
  package init(id: UInt64 = .random(in: 1 ... .max), options: SubjectTable.Options) {
    log = Guarded(ReplicatedLog(on: id, options: options, archive: archive))
    hub = SubjectHub(of: log)
  }

  /// Follows a journal from now on, on a loop that must not be running yet. The broker must have
  /// been made with this node's hub and with this node as its topology.
  package func join(_ journal: any Journal, serving broker: Broker, on loop: Loop)
    -> LoopBound<Replica>
  {
    let joined = LoopBound(
      Replica(of: self, serving: broker, following: journal, on: loop), on: loop)
    replica.withLock { $0 = joined }
    return joined
  }

  /// Has the broker follow the pipelines as far as this node has applied the journal.
  package func catchUpPipelines(on port: BrokerPort) {
    follower.follow(self, on: port)
  }

  /// Runs `body` under the hub's lock.
  func withLog<Result, Failure>(_ body: (ReplicatedLog) throws(Failure) -> Result) throws(Failure)
    -> Result
  {
    try hub.withTable { table throws(Failure) in try body(log[table]) }
  }

  /// Reports, on `loop`, whether what the command defines was there before.
  ///
  /// - Parameter mayGiveUp: Whether it fails if the journal is out of reach, or waits.
  func propose(
    _ command: JournalCommand, from loop: Loop, mayGiveUp: Bool = true,
    then completion: @escaping (Result<Bool, Refusal>) -> Void
  ) {
    let completion = LoopBound(completion, on: loop)
    let reply: ProposalQueue.Reply = { result in completion.send { $0(result.map(\.existed)) } }
    withLog { log in
      mayGiveUp
        ? log.proposals.propose(command, reply: reply)
        : log.proposals.proposeUntilApplied(command, reply: reply)
    }
  }

  func leasesHold(until end: Instant) { leasesEnd.withLock { $0 = end } }

  // MARK: - Topology

  package var holdsItsLeases: Bool { hub.options.clock.now < leasesEnd.withLock { $0 } }

  package var revocations: RevocationList { withLog(\.state.revocations) }

  package var hasJoined: Bool { withLog(\.state.hasJoined) }

  package func registrar(on port: BrokerPort) -> any Registrar {
    ClusterRegistrar(node: self, port: port)
  }

  package func catchUp(on port: BrokerPort, then completion: @escaping (StoreError?) -> Void) {
    port.subjects.save { [self] error in
      catchUpPipelines(on: port)
      completion(error)
    }
  }

  package var hasUnannouncedReaders: Bool {
    withLog { $0.failure == nil && $0.reporter.reportNewFloors() }
  }

  package func announceReaders(on port: BrokerPort, then completion: @escaping () -> Void) {
    port.subjects.save { [self] _ in
      // A floor in a provisional subject is reported only now that the journal has the subject.
      guard hasUnannouncedReaders else { return completion() }
      port.subjects.save { _ in completion() }
    }
  }

  package func lag(ofRunElsewhere pipeline: Name) -> Int? {
    withLog { log in
      log.state.pipelines.shared.leases[pipeline]?.isManual == false
        ? log.state.holds.lag(of: pipeline) : nil
    }
  }

  package func forward(
    _ order: Subscription.Order, for id: SubscriptionID, from loop: Loop,
    then completion: @escaping (Subscription.Status?) -> Void
  ) {
    guard let replica = replica.withLock({ $0 }) else { return completion(nil) }
    let completion = LoopBound(completion, on: loop)
    replica.send {
      $0.forwarder.forward(order, for: id) { status in completion.send { $0(status) } }
    }
  }

  package func forward(
    _ request: GroupRequest, toGroup name: Name, from loop: Loop,
    then completion: @escaping (GroupReply) -> Void
  ) {
    guard let replica = replica.withLock({ $0 }) else {
      return completion(.refusal(.unavailable(.notCaughtUp)))
    }
    let completion = LoopBound(completion, on: loop)
    replica.send {
      $0.forwarder.forward(request, toGroup: name) { reply in completion.send { $0(reply) } }
    }
  }

  package func leave(from loop: Loop, then completion: @escaping () -> Void) {
    guard let replica = replica.withLock({ $0 }) else { return completion() }
    let completion = LoopBound(completion, on: loop)
    replica.send { $0.leave { completion.send { $0() } } }
  }
}
