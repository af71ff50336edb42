package import Core
package import Log

/// What it takes to give a record its event id and its date. Pages share it, and it never changes.
package final class StoreHistory: Sendable {
  package let epochs: EpochHistory
  let clock: ClockHistory

  init(epochs: EpochHistory, clock: ClockHistory = ClockHistory()) {
    self.epochs = epochs
    self.clock = clock
  }

  package func position(in incarnation: UInt64, at offset: Int, after sequence: UInt64) -> Position
  {
    Position(
      epoch: epochs.epoch(of: sequence), incarnation: incarnation, offset: offset,
      sequence: sequence)
  }
}
