/// A byte stream to one client, as a `Connection` needs it. The reactor's is a socket.
package protocol Transport: AnyObject {
  /// Sends what it can at once and keeps the rest. It never calls its connection from within.
  func write(_ bytes: [UInt8])
  /// Whether it still keeps bytes that the client has not taken.
  var isCongested: Bool { get }
  /// While this is off, the client's bytes stay in the kernel, and in time the client has to wait.
  var isReading: Bool { get set }
  /// Says that the client will hardly send more, so that a cheaper way of waiting for it will do.
  func expectSilence()
  /// Tells the client that nothing follows. It must not be congested.
  func finishWriting()
  /// Drops what it keeps. Its connection hears nothing more.
  func close()
}

extension Transport {
  package func expectSilence() {}
}
