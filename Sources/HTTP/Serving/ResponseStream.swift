/// The body of a response that is written as it happens.
///
/// Each stream has its own writability. A write always succeeds and is buffered if need be, so the
/// writer must stop while `isWritable` is false, and go on after `streamDidBecomeWritable`.
///
/// A stream belongs to the loop of its connection. It ends in exactly one way: by `finish`, by
/// `abort`, or by an interruption that its delegate is told of. Later writes are dropped.
package protocol ResponseStream: AnyObject {
  /// The stream keeps its delegate alive until it ends.
  var delegate: (any ResponseStreamDelegate)? { get set }

  /// Whether the client is keeping up with this stream.
  var isWritable: Bool { get }

  /// Adds to the body. The bytes may be held back until `flush`.
  func write(_ payload: Payload)

  /// Sends everything that has been written.
  func flush()

  /// Flushes, and ends the body.
  func finish()

  /// Flushes, and ends the response in a way that tells the client that the body is incomplete.
  func abort()

  /// Drops whatever has not been sent, and interrupts the stream.
  func reset()
}

/// What a `ResponseStream` tells its writer.
package protocol ResponseStreamDelegate: AnyObject {
  func streamDidBecomeWritable()

  /// Nothing has been sent for the heartbeat interval.
  func streamIsIdle()

  /// The stream has ended because the client has gone or stalled, or the server is stopping.
  func streamWasInterrupted()
}
