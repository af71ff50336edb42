package import Core

/// All that a run sees of the world. The server gives the real one, and a simulation its own.
package protocol Environment: AnyObject {
  var loop: Loop { get }
  var limits: Limits { get }
  /// The store-wide sequence of the newest publish that this loop has seen. It gives timers and
  /// subscriptions an age among publishes.
  var sequence: UInt64 { get }

  /// A number from 0 up to but not including 1.
  func random() -> Double

  /// Starts to read. The new reader's `wake` is never called from within this or its `next`, but
  /// other readers' may be.
  func read(
    _ query: SubjectQuery, wake: @escaping () -> Void
  ) throws(StreamError) -> any SubjectReader
}
