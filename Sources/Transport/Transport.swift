package import Core

/// A byte stream to one client, as a protocol such as HTTP/1.1 sees it.
///
/// In the server this is a socket, and in tests it is an object in memory. A layer such as TLS is a
/// `Transport` to the protocol above it and a `TransportHandler` to the transport below.
///
/// A transport and its handler belong to one loop. The transport never calls its handler from
/// within one of these methods, so the handler may call them in the middle of a change of state.
package protocol Transport: AnyObject {
  /// False while the transport buffers bytes that the client has not taken. The handler's
  /// `transportDidSend` is called as the buffer drains.
  var isWritable: Bool { get }

  /// While this is false, the client's bytes stay in the kernel, and in time the client has to wait.
  var isReading: Bool { get set }

  /// The address of the other end, which may be a proxy.
  var peerAddress: IPAddress { get }

  /// Sends as much as possible at once, and buffers the rest without limit. The caller bounds that
  /// buffer by watching `isWritable`.
  func write(_ bytes: [UInt8])

  /// Hints that the client will probably send nothing more before it disconnects, so that the
  /// transport can wait for it in a way that takes less memory.
  func expectNoMoreInput()

  /// Replaces the transport's handler, once it is clear which protocol the client speaks.
  func handOver(to handler: any TransportHandler)

  /// Tells the client that no more bytes follow, while reading goes on. The transport must be
  /// writable, or buffered bytes would be lost.
  func finishWriting()

  /// Closes the transport and drops whatever it has buffered.
  func close()
}

extension Transport {
  package func expectNoMoreInput() {}
}
