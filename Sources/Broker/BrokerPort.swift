package import Core
package import Subjects

/// One loop's access to the broker, and the owner of that loop's subscriptions and runs.
package final class BrokerPort {
  package let loop: Loop
  package let subjects: SubjectPort
  package let broker: Broker

  let services: Services
  /// What this loop's subscriptions have been sent.
  var delivered = 0
  private(set) lazy var environment = RunEnvironment(port: self)
  /// For those of its subscriptions that have had a warning.
  var warningLimiters: [SubscriptionID: WarningLimiter] = [:]
  let pages = PageBatches()
  let projections = ProjectionPool()
  /// This loop's subscribers of each stored pipeline, which a redefinition has to reach.
  var pipelineFeeds: [Name: Set<PipelineFeed>] = [:]

  package init(to broker: Broker, on loop: Loop, services: Services) {
    self.loop = loop
    self.broker = broker
    subjects = SubjectPort(to: broker.subjects, on: loop)
    self.services = services
    broker.ports.withLock { [port = LoopBound(self, on: loop)] in $0.append(port) }
    if services.sweeps { subjects.startSweeping() }
  }

  /// Ends the shared runs and lets go of the ports, so that the broker is freed once its loops have
  /// turned. A server has no need of this.
  package func dismantle() {
    for stored in broker.pipelines.withLock({ $0 }).values {
      stored.state.withLock { $0.retireLogs() }
    }
    broker.ports.withLock { $0 = [] }
  }

  /// Asks a question of values on any loops, and gathers the answers, in order, back on this one.
  func ask<Target, Answer: Sendable>(
    _ targets: [LoopBound<Target>], _ question: @escaping @Sendable (Target) -> Answer,
    then completion: @escaping ([Answer]) -> Void
  ) {
    guard !targets.isEmpty else { return completion([]) }
    var answers = [Answer?](repeating: nil, count: targets.count)
    var awaited = targets.count
    func receive(_ index: Int, _ answer: Answer) {
      answers[index] = answer
      awaited -= 1
      if awaited == 0 { completion(answers.compactMap { $0 }) }
    }
    let gather = LoopBound(receive, on: loop)
    for (index, target) in targets.enumerated() {
      target.send { target in
        let answer = question(target)
        gather.send { $0(index, answer) }
      }
    }
  }
}
