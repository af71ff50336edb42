package import Signals

/// One stage of one run: a source or an operator, with its state.
///
/// A stage is pulled, so it is never re-entered and needs no lock. It is cancelled by being
/// dropped: its inputs, alarms and readers let go of what they hold when it does.
package protocol Operator {
  /// What it holds, in bytes, counted against `Limits.runMemory` after each poll.
  var footprint: Int { get }

  /// Whether it remembers anything that a new one would not. An edit may not take that away.
  var holdsState: Bool { get }

  /// The values that are only passing through, which stay in the run if an edit removes the stage.
  var valuesInTransit: ValuesInTransit { get }

  /// Gives up a value that it has taken and not dealt with, such as the one that stalled the run.
  /// An edit puts that before any stages that it adds, so that a new `filter` can clear a stall.
  mutating func releaseInput() -> Item?

  /// Returns the next value if there is demand. Without demand it makes progress, and may end.
  ///
  /// - Whoever gets a value polls again, with or without demand.
  /// - Before returning `pending`, poll each input until it is pending or has ended.
  /// - Any `try` may yield, so keep state in `self`, never in a local across one.
  /// - A durable run may stall on a failure, and poll again later. So before failing by itself, a
  ///   stage makes ready to try again, and keeps the value that it failed on.
  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll

  /// Saves or restores its inputs, its alarms and whatever else has changed since subscription.
  ///
  /// A stage is restored by subscribing to it again and then calling this. After an edit its
  /// arguments may be other ones, so it saves what has happened, not what is left to do.
  mutating func transfer(_ archive: Archive, in context: Context)
}

extension Operator {
  package var footprint: Int { 0 }

  package var valuesInTransit: ValuesInTransit { ValuesInTransit() }
  package mutating func releaseInput() -> Item? { nil }
}

/// Each list is oldest first.
package struct ValuesInTransit {
  /// Taken from upstream, and not looked at yet.
  var inputs: [Item]
  /// Ready, and waiting for demand.
  var outputs: [Item]

  package init(inputs: [Item] = [], outputs: [Item] = []) {
    self.inputs = inputs
    self.outputs = outputs
  }
}

package enum Poll {
  case value(Item)
  /// Nothing more happens until the stage is woken or its demand changes.
  case pending
  case finished(EventOrder)
}

/// Why a poll was cut short. Most operators let both pass with a plain `try`.
package enum Halt: Error {
  /// `causeSequence` is the sequence of the publish whose value caused it, or 0.
  case failed(StreamError, EventOrder, causeSequence: UInt64 = 0)
  /// The run's budget is used, or it has stalled. The same poll is made again on a later turn.
  case yield
}
