package import Core

/// Speaks a protocol on one `Transport`. An HTTP/1.1 connection is an example.
///
/// The transport keeps its handler alive until it is closed, and calls it only on their common loop.
package protocol TransportHandler: AnyObject {
  /// Bytes have arrived. They are valid only during the call, so the handler copies them. It acts
  /// on them in `transportDidFinishReading`, once the loop has read its other sockets too.
  func transportDidRead(_ bytes: Span<UInt8>)

  /// The handler should now act on the bytes that it has been given.
  func transportDidFinishReading()

  /// The client has sent all that it will. It may still be reading.
  func transportDidReceiveEnd()

  /// A transport that was not writable has sent some or all of its buffer.
  func transportDidSend()

  /// The transport has failed, and is already closed.
  func transportDidFail()

  /// Called at regular intervals, so that a connection needs no timer of its own.
  func checkDeadlines(at now: Instant)

  /// The server is stopping. The handler finishes the work that it has accepted, and then closes
  /// the transport.
  func shutDown()

  /// The server is about to exit. The handler refuses every request that still has no answer.
  func refuseUnanswered()
}

/// Makes the handler for a newly accepted transport, and so decides which protocol is spoken on it.
package typealias TransportHandlerFactory = (any Transport) -> any TransportHandler
