import Core
import Signals

/// A standing pipeline in a cluster: its log, and the node that runs it.
struct Lease {
  /// A request that the run commit all that it has done, and then do no more in this term.
  struct Stop {
    enum Purpose: Int {
      /// The requester is going to edit it, or else to withdraw the request.
      case edit
      /// The requester gets the lease as soon as the run has stopped.
      case move
      /// Like `edit`, but the requester first takes the lease from a node that has not answered.
      case takeOverAndEdit
    }

    let requester: UInt64
    let purpose: Purpose
    var isDone = false
  }

  /// A private subject.
  var log: Name
  var isManual = false
  var isConnected = false
  var holder: UInt64 = 0
  /// Changes whenever the run starts, stops or moves.
  var term: UInt64 = 0
  /// Whether the run has committed anything in this term.
  var hasCommitted = false
  var stop: Stop?
  /// The error on which the run is stalled.
  var stall: StreamError?

  /// Whether it has an `always` run that has not finished.
  var isRunningAlways: Bool { isConnected && !isManual }

  /// The node that has it, or is about to.
  var destination: UInt64 { stop.flatMap { $0.purpose == .move ? $0.requester : nil } ?? holder }
}
