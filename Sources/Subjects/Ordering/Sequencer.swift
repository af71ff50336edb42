package import Core
package import Log

/// Gives out the numbers and times that order everything: sequences, incarnations and commit times.
///
/// There is one sequence for the whole store. Event ids are opaque, so this type could become
/// several without a client seeing it. None of its numbers ever goes back.
package final class Sequencer {
  /// The sequence of the last value, signal or ending that was committed.
  package private(set) var sequence: UInt64 = 0
  /// No later sequence has been stored, though values that are not durable may have one. It is
  /// `nil` if a restart loses either all values or none.
  package private(set) var storedSequence: UInt64?
  package private(set) var lastIncarnation: UInt64 = 0
  package private(set) var lastCommitTime = Timestamp.earliest
  package private(set) var history: StoreHistory
  private var steadyClock: SteadyClock

  /// - Parameter followsSystemClock: Whether its times have to be comparable with other machines'.
  package init(clock: any Clock, epochs: EpochHistory, followsSystemClock: Bool = false) {
    history = StoreHistory(epochs: epochs)
    steadyClock = SteadyClock(clock, followsSystem: followsSystemClock)
  }

  /// The time by which records, keys and subjects age.
  package var now: Timestamp { steadyClock.now }

  /// Goes on from stored numbers. It comes before anything is committed.
  package func resume(sequence: UInt64, lastIncarnation: UInt64, lastCommitTime: Timestamp) {
    self.sequence = sequence
    self.lastIncarnation = lastIncarnation
    self.lastCommitTime = lastCommitTime
  }

  /// Goes on from the stored corrections of the clock. It comes after the other `resume`.
  package func resume(clock corrections: ClockHistory) {
    steadyClock.resume(corrections, notBefore: lastCommitTime)
    history = StoreHistory(epochs: history.epochs, clock: corrections)
  }

  /// For a log whose epochs are decided elsewhere.
  package func adopt(_ epochs: EpochHistory) { history = StoreHistory(epochs: epochs) }

  package func nextIncarnation() -> UInt64 {
    lastIncarnation += 1
    return lastIncarnation
  }

  /// A store leaves out some sequences after a restart, so it says where each commit begins.
  package func skip(to nextSequence: UInt64) { sequence = nextSequence - 1 }

  package func didStore(upTo sequence: UInt64) { storedSequence = sequence }

  /// Moves the commit time on to a time that was decided elsewhere.
  package func advanceCommitTime(to time: Timestamp) { lastCommitTime = max(lastCommitTime, time) }

  /// Moves the commit time on to now. If the system's clock has been set since the last commit, it
  /// returns the correction that has to be stored.
  package func advanceCommitTime() -> ClockHistory.Correction? {
    let correction = steadyClock.noticeJump(after: lastCommitTime)
    if let correction {
      history = StoreHistory(epochs: history.epochs, clock: steadyClock.history)
      lastCommitTime = correction.since
    }
    advanceCommitTime(to: now)
    return correction
  }

  /// Lets `body` commit to a subject that has a sequence of its own, and leaves the common one as
  /// it was.
  package func withOwnSequence<Result>(in subject: Subject, _ body: () -> Result) -> Result {
    let common = (sequence: sequence, time: lastCommitTime)
    defer {
      sequence = common.sequence
      lastCommitTime = common.time
    }
    sequence = max(sequence, subject.log.tail.sequence, subject.signals.lastSequence)
    lastCommitTime = max(subject.log.tail.time, now)
    return body()
  }

  /// Returns the first of that many new sequences.
  func take(_ count: UInt64) -> UInt64 {
    defer { sequence += count }
    return sequence + 1
  }
}
