/// One stage of one run: a source or an operator, with its state.
///
/// A stage is pulled, so it is never re-entered and needs no lock. It is cancelled by being
/// dropped: its inputs, alarms and readers let go of what they hold when it does.
package protocol Operator {
  /// What it holds, in bytes, counted against `Limits.runMemory` after each poll.
  var footprint: Int { get }

  /// Returns the next value if there is demand. Without demand it makes progress, and may end.
  ///
  /// - Whoever gets a value polls again, with or without demand.
  /// - Before returning `pending`, poll each input until it is pending or has ended.
  /// - Any `try` may yield, so keep state in `self`, never in a local across one.
  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll

  /// Saves or restores its inputs, its alarms and whatever else has changed since subscription.
  ///
  /// A stage is restored by subscribing to it again, with the same arguments, and then calling this.
  mutating func transfer(_ archive: Archive, in context: Context)
}

extension Operator {
  package var footprint: Int { 0 }
}

package enum Poll {
  case value(Item)
  /// Nothing more happens until the stage is woken or its demand changes.
  case pending
  case finished(Age)
}

/// Why a poll was cut short. Most operators let both pass with a plain `try`.
package enum Halt: Error {
  case failed(StreamError, Age)
  /// The run's budget is used. The same poll is made again on a later turn.
  case yield
}
