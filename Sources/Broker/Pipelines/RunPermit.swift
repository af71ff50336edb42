import Core
import Subjects

/// One of the limited number of runs, for as long as it is held.
final class RunPermit: Sendable {
  private let count: Locked<Int>

  init(from broker: Broker) throws(BrokerError) {
    try broker.runCount.withLock { count throws(BrokerError) in
      let hasRoom = broker.subjects.runMemory.value <= broker.limits.allRunsMemory
      guard count < broker.limits.runs, hasRoom else { throw .tooManyRuns }
      count += 1
    }
    count = broker.runCount
  }

  /// One that is given even if none is left.
  init(exceeding broker: Broker) {
    count = broker.runCount
    count.withLock { $0 += 1 }
  }

  deinit { count.withLock { $0 -= 1 } }
}
