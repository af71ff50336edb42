package import Core
package import Log
import Subjects

/// What all loops share: the subjects, the pipelines, and where each subscription lives.
///
/// It does nothing by itself. Each loop works on it through a `BrokerPort`.
package final class Broker: Sendable {
  package let limits: Limits
  let subjects: SubjectHub
  let pipelines: PipelineRegistry
  let subscriptions = Locked<
    [SubscriptionID: (subscription: LoopBound<Subscription>, stream: Name?)]
  >([:])
  let ports = Locked<[LoopBound<BrokerPort>]>([])

  /// `linger` is how long a subject that was never published to outlives its last subscriber.
  package init(store: any Store, clock: any Clock, limits: Limits, linger: Interval) {
    self.limits = limits
    subjects = SubjectHub(store: store, clock: clock, limits: limits, linger: linger)
    pipelines = PipelineRegistry(limits: limits)
  }
}
