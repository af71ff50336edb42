package import Core

/// What an `always` run is waiting for.
package struct RunStatus: Sendable {
  /// The requests that its `http` and `sse` sources have in flight.
  package struct Calls: Sendable {
    package let count: Int
    /// How long ago the oldest of them began.
    package let longest: Interval?
  }

  /// How many values wait in its sources.
  package let lag: Int
  /// `nil` if another node of the cluster has the run.
  package let calls: Calls?
}
