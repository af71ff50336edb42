package import Core
package import Log
import Operators
import Subjects

/// What all loops share: the subjects, the pipelines, and where each subscription lives.
///
/// It does nothing by itself. Each loop works on it through a `BrokerPort`.
package final class Broker: Sendable {
  package let limits: Limits
  let linger: Interval
  package let transient: TransientNames
  let subjects: SubjectHub
  /// The definitions. Whoever changes a pipeline holds this lock throughout, and takes it first.
  let definitions = Locked<[Name: Pipeline]>([:])
  /// No other lock is ever taken while this one is held.
  let pipelines = Locked<[Name: StoredPipeline]>([:])
  let runCount = Locked(0)
  /// Over all stored pipelines, also those that have been deleted.
  let (skipped, failedRuns) = (Gauge(), Gauge())
  let stalledRuns = Gauge()
  let subscriptions = Locked(SubscriptionRegistry())
  /// In a cluster. The version is that of `definitions`, and changes under their lock.
  let replica = Locked<LoopBound<Replica>?>(nil)
  let clusterVersion = Locked<UInt64>(0)
  /// Where the runs that this node has asked the cluster to restart are to begin.
  let restartStarts = Locked<[Name: ReadOptions.Start]>([:])
  let ports = Locked<[LoopBound<BrokerPort>]>([])

  /// `linger` is how long a shared run, or a subject with nothing in it, outlives its last subscriber.
  package init(
    store: any Store, clock: any Clock, limits: Limits, linger: Interval,
    transient: TransientNames = TransientNames(), isClustered: Bool = false
  ) {
    self.limits = limits
    self.linger = linger
    self.transient = transient
    subjects = SubjectHub(
      store: store, clock: clock, limits: limits, linger: linger, transient: transient,
      isClustered: isClustered)
  }

  func pipeline(named name: Name) -> StoredPipeline? { pipelines.withLock { $0[name] } }
}
