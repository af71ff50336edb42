package import Core
package import Log
package import Subjects

extension Broker {
  /// Makes this a node of the journal's cluster. The loop must not be running yet.
  package func join(_ journal: any Journal, on loop: Loop) -> LoopBound<Replica> {
    let hooks = Replica.Hooks(
      definitionsDidChange: { [self] in ports.withLock(\.first)?.send { $0.followCluster() } },
      answer: { [self] question, reply in
        guard let port = ports.withLock(\.first) else { return reply([]) }
        port.send { $0.answerPeer(question, then: reply) }
      })
    let joined = LoopBound(
      Replica(of: subjects, following: journal, on: loop, hooks: hooks), on: loop)
    replica.withLock { $0 = joined }
    return joined
  }
}

extension BrokerPort {
  /// Completes at once on a single node.
  func leaveCluster(then completion: @escaping () -> Void) {
    guard let replica = broker.replica.withLock({ $0 }) else { return completion() }
    let completion = LoopBound(completion, on: loop)
    replica.send { $0.leave { completion.send { $0() } } }
  }
}
