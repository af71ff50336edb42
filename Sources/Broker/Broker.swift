package import Core
package import Secrets
package import Subjects
package import Users

/// What all loops share: the subjects, the pipelines, the clients, and where each subscription lives.
///
/// It does nothing by itself, and any thread may use it. Each loop works on it through a
/// `BrokerPort`.
package final class Broker: Sendable {
  package let limits: Limits
  package let subjects: SubjectHub
  package let topology: any Topology
  package let secrets: SecretStore
  package let pipelines = PipelineRegistry()
  package let groups = GroupRegistry()
  package let runLimiter: RunLimiter
  package let clients: ClientLedger
  package let revocations: RevocationList
  package let presence: Presence
  let subscriptions = Locked(SubscriptionRegistry())
  private let allPorts = Locked<[LoopBound<BrokerPort>]>([])

  package init(
    subjects: SubjectHub, topology: any Topology = SingleServer(),
    secrets: SecretStore = SecretStore()
  ) {
    limits = subjects.options.limits
    self.subjects = subjects
    self.topology = topology
    self.secrets = secrets
    runLimiter = RunLimiter(limits: limits, memory: subjects.memory)
    clients = ClientLedger(limits: limits, memory: subjects.memory)
    revocations = topology.revocations
    presence = Presence(memory: subjects.memory)
    observeRevocationsAndSubjects()
  }

  /// The observers do not refer to the broker, which owns them.
  private func observeRevocationsAndSubjects() {
    revocations.observe { [allPorts] revocation in
      for port in allPorts.withLock({ $0 }) { port.send { $0.endSessions(by: revocation) } }
    }
    subjects.withTable { table in
      table.lifecycle.observer = { [allPorts, clients, presence] event, subject in
        switch event {
        case .removal: clients.release(subject)
        case .presenceBegins:
          allPorts.withLock(\.first)?.send { $0.subscriptions.presence.recountAll() }
        case .presenceEnds: presence.wakeWatchers(of: subject)
        }
      }
    }
  }

  /// In the order in which they were made.
  package var ports: [LoopBound<BrokerPort>] { allPorts.withLock { $0 } }

  package var compiler: PipelineCompiler { PipelineCompiler(broker: self) }

  /// Whether a pipeline's definition outlives the process.
  func storesDefinition(of name: Name) -> Bool {
    subjects.isPersistent && !subjects.options.transient.contains(name)
  }

  func add(_ port: LoopBound<BrokerPort>) { allPorts.withLock { $0.append(port) } }

  /// Ends the shared runs and lets go of the ports, so that the broker is freed once its loops have
  /// turned. A server has no need of this.
  package func dismantle() {
    for stored in pipelines.all { stored.state.withLock { $0.retireLogs() } }
    for stored in groups.all { stored.group?.send { $0.close(because: .moved) } }
    allPorts.withLock { $0 = [] }
  }
}
