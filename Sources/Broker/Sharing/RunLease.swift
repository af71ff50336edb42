package import Core
package import Log
package import Signals

/// A cluster's decision on a standing pipeline or a group: which log it has, and which node runs it.
package struct RunLease {
  /// A private subject.
  let log: Name
  /// Changes whenever the run starts, stops or moves. The run's writes count only in this term.
  let term: UInt64
  let isConnected: Bool
  let isHeldHere: Bool
  /// The run's last, with all of its parts.
  let checkpoint: Checkpoint?
  /// The keyed state of its log, if this node is to run it.
  package var savedState = KeyedState.Sections()
  /// Where its sources begin, if this node has asked for it to be restarted.
  package var restartFrom: ReadOptions.Start?
  /// The error on which the run is stalled, if another node has it.
  package var stall: StreamError?

  /// `nil` unless this node is to run it.
  package var termOfRunHere: UInt64? { isHeldHere && isConnected ? term : nil }

  package init(
    log: Name, term: UInt64, isConnected: Bool, isHeldHere: Bool, checkpoint: Checkpoint?
  ) {
    self.log = log
    self.term = term
    self.isConnected = isConnected
    self.isHeldHere = isHeldHere
    self.checkpoint = checkpoint
  }
}
