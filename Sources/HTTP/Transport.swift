package import Core

/// A byte stream to one client, as a `Connection` needs it. The reactor's is a socket.
package protocol Transport: AnyObject {
  /// Sends what it can at once and keeps the rest. It never calls its handler from within.
  func write(_ bytes: [UInt8])
  /// Whether it still keeps bytes that the client has not taken.
  var isCongested: Bool { get }
  /// While this is off, the client's bytes stay in the kernel, and in time the client has to wait.
  var isReading: Bool { get set }
  /// Tells the client that nothing follows. It must not be congested.
  func finishWriting()
  /// Drops what it keeps. The handler hears nothing more.
  func close()
}

package protocol TransportHandler: AnyObject {
  func transportDidReceive(_ bytes: [UInt8])
  /// The client has sent all that it will. It may still be reading.
  func transportDidReceiveEnd()
  /// A congested transport has sent some of what it kept, or all.
  func transportDidSend()
  /// The transport has failed, and is closed.
  func transportDidFail()
  /// Called regularly, so that a connection needs no timer of its own.
  func checkDeadlines(at now: Instant)
  /// The server is stopping.
  func shutDown()
}
