import Core
import Operators
import Subjects

/// How a pipeline's values get to its subscribers.
package struct PipelineStats: Sendable {
  /// Both count from the start of the process, over all subscribers that it has had.
  package internal(set) var delivered = 0
  package internal(set) var missed = 0
  /// The most values that wait for one subscriber, if any subscriber reads a log.
  package internal(set) var lag: Int?
  /// How many values the runs of a shared pipeline have written to their logs.
  package internal(set) var emitted: Int?

  mutating func add(_ other: Self) {
    delivered = delivered.saturatingAdding(other.delivered)
    missed = missed.saturatingAdding(other.missed)
    lag = other.lag.map { max($0, lag ?? 0) } ?? lag
  }
}
