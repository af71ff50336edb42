import Core
import Subjects

/// What the broker's types on one loop have in common. It belongs to that loop.
final class LoopContext {
  let broker: Broker
  let subjects: SubjectPort
  let services: Services
  let loop: Loop
  /// Shares the loop among the runs and the stateless pipelines.
  let scheduler: TurnScheduler
  let types: SubjectTypes

  /// The groups that belong to this loop.
  var groups: Set<Group> = []

  init(broker: Broker, subjects: SubjectPort, services: Services) {
    self.broker = broker
    self.subjects = subjects
    self.services = services
    loop = subjects.loop
    types = SubjectTypes(in: subjects.directory)
    scheduler = TurnScheduler(on: loop)
  }

  var limits: Limits { broker.limits }
  var registry: PipelineRegistry { broker.pipelines }

  func storesDefinition(of name: Name) -> Bool { broker.storesDefinition(of: name) }

  /// Whether the pipeline's run and its log outlive the process.
  func stores(_ instance: PipelineInstance) -> Bool {
    // Another node has to be able to take over a `manual` run too.
    if broker.topology.isCluster { return instance.pipeline.isStanding }
    return instance.pipeline.isAlways && instance.name.map(storesDefinition) == true
  }
}
