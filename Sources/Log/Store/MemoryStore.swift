package import Core

/// The store that only numbers writes. The logs in memory are the one copy of each value.
package final class MemoryStore: Store, EmptyArchive {
  package let epochs: EpochHistory
  package let isPersistent = false
  package let groupCommitDelay = Interval.zero
  private let nextSequence = Locked<UInt64>(1)

  package init(epoch: Epoch = Epoch.random()) {
    epochs = EpochHistory(current: epoch)
  }

  package func commit(_ commit: Commit, then: @escaping Reply<Commit.Outcome>) {
    let first = nextSequence.withLock { next in
      defer { next += commit.sequenceCount }
      return next
    }
    then(.success(Commit.Outcome(firstSequence: first)))
  }

}
