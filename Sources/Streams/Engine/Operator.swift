package import Signals

/// One stage of one run: a source or an operator, with its state.
///
/// A stage is pulled by its consumer on the run's loop, so it is never re-entered and needs no
/// lock. It is cancelled by being dropped, which also drops its inputs, alarms and readers.
package protocol Operator {
  /// The bytes that it holds, which are counted against `Limits.runMemory` after each poll.
  ///
  /// The getter is mutating only because Swift copies the whole stage to call any other.
  var footprint: Int { mutating get }

  /// Whether it remembers anything that a new one would not. An edit that would remove such a stage
  /// is refused.
  var holdsState: Bool { get }

  /// The values that are only passing through, which stay in the run if an edit removes the stage.
  var valuesInTransit: ValuesInTransit { get }

  /// Gives back a value that it has taken but not handled, such as the one that stalled the run. An
  /// edit sends that value through any stages that it inserts just before this one, so that a new
  /// `filter` can clear a stall.
  mutating func releaseInput() -> Item?

  /// Returns the next value if there is demand. Without demand it makes what progress it can, and
  /// may end.
  ///
  /// - After getting a value from an input, poll it again, with or without demand. It will not wake
  ///   you until it has returned `pending`.
  /// - Before returning `pending`, poll each input until it is pending or has ended.
  /// - Any `try` may yield, so keep state in `self`, never in a local across one.
  /// - A durable run may stall on a failure and poll again later. So a stage that throws a failure
  ///   of its own must stay ready to try again, and keep the value that it failed on.
  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll

  /// Handles at once a value that the source of its chain would emit next, as `Input.push` describes.
  /// It is called only in a chain whose operators all implement it. A source passes the value on.
  mutating func push(_ item: inout Item) throws(Halt) -> Bool

  /// Whether values can be pushed through it just now, and from where.
  var pushRoute: PushRoute { mutating get }

  /// Saves or restores its inputs, its alarms and whatever else has changed since subscription.
  ///
  /// A stage is restored by subscribing to it again and then calling this. An edit may have changed
  /// its arguments, so save what has happened (three values were dropped) rather than what is left
  /// to do (two remain to drop).
  mutating func transfer(_ archive: Archive, in context: Context)
}

extension Operator {
  package var footprint: Int { 0 }

  package var valuesInTransit: ValuesInTransit { ValuesInTransit() }
  package mutating func releaseInput() -> Item? { nil }
  package mutating func push(_ item: inout Item) -> Bool { true }
  package var pushRoute: PushRoute { .blocked }
}

/// The values that a stage holds only because they are passing through it. Each list is oldest
/// first.
package struct ValuesInTransit {
  /// Taken from upstream, and not yet handled.
  var inputs: [Item]
  /// Ready, and waiting for demand.
  var outputs: [Item]
  /// Further outputs, of a stage that may have many. It must be a queue that the stage transfers, so
  /// that the two share their stored parts.
  var queuedOutputs: SegmentedQueue<Item>

  package init(
    inputs: [Item] = [], outputs: [Item] = [], queuedOutputs: SegmentedQueue<Item> = .init()
  ) {
    self.inputs = inputs
    self.outputs = outputs
    self.queuedOutputs = queuedOutputs
  }

  var isEmpty: Bool { inputs.isEmpty && outputs.isEmpty && queuedOutputs.isEmpty }
}

/// What a stage answers to a poll. A failure is thrown as a `Halt`.
package enum Poll {
  case value(Item)
  /// Nothing more happens until the stage is woken or its demand changes.
  case pending
  case finished(EventOrder)
}

/// Why a poll was cut short. Most operators let both pass with a plain `try`.
package enum Halt: Error {
  /// The stage failed. `causeSequence` is the sequence of the publish whose value caused that, or
  /// 0.
  case failed(StreamError, EventOrder, causeSequence: UInt64 = 0)
  /// The run's budget is spent, or the run is suspended or stalled. The same poll is made again
  /// later.
  case yield
}
