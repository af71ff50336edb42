package import Core
import Streams
package import Subjects
package import Users

/// One loop's access to the broker. It belongs to that loop, and every completion comes back there.
///
/// It only puts together the types that do the work. To change a definition on a client's behalf,
/// use `registrar`, which does the right thing in a cluster too.
package final class BrokerPort {
  package let subscriptions: SubscriptionManager
  package let revocationWatchers = RevocationWatchers()
  let context: LoopContext

  package init(to broker: Broker, on loop: Loop, services: Services) {
    var services = services
    services.outbound = SecretResolver(before: services.outbound, store: broker.secrets, on: loop)
    context = LoopContext(
      broker: broker, subjects: SubjectPort(to: broker.subjects, on: loop), services: services)
    subscriptions = SubscriptionManager(in: context)
    broker.add(LoopBound(self, on: loop))
    if services.sweeps { subjects.startSweeping() }
  }

  package var loop: Loop { context.loop }
  package var broker: Broker { context.broker }
  package var subjects: SubjectPort { context.subjects }
  package var types: SubjectTypes { context.types }
  package var services: Services { context.services }

  package var registrar: any Registrar { broker.topology.registrar(on: self) }
  package var editor: PipelineEditor { PipelineEditor(context: context) }
  package var installer: PipelineInstaller { PipelineInstaller(context: context) }
  package var runs: RunSupervisor { RunSupervisor(context: context) }
  package var groups: GroupClient { GroupClient(context: context) }
  package var groupCompiler: GroupCompiler { GroupCompiler(context: context) }
  package var groupInstaller: GroupInstaller { GroupInstaller(context: context) }
  package var statistics: Statistics { Statistics(context: context) }

  /// Completes a change to definitions once it is stored.
  package func save(reporting existed: Bool, to completion: @escaping Registrar.Completion) {
    subjects.save { error in
      completion(error.map { .failure(.subject(.unavailable($0))) } ?? .success(existed))
    }
  }

  /// Ends what a revoked user has open on this loop. The last loop to do so has them leave.
  func endSessions(by revocation: Revocation) {
    revocationWatchers.notify(of: revocation)
    broker.presence.endGrace(of: revocation.user)
  }

  /// Refuses what clients have sent and is not being stored yet, stops the shared runs, and stores
  /// all that they have done.
  package func shutDown(then completion: @escaping () -> Void) {
    subjects.refuseClients()
    runs.haltAll { [self] in
      subjects.save { [self] _ in broker.topology.leave(from: loop, then: completion) }
    }
  }
}
