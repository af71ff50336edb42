package import Core
package import Transport

/// Puts TLS on the connections that one loop accepts. It belongs to that loop.
package final class TLSAcceptor {
  /// Makes the handler of a connection whose handshake is done. It is told which protocol ALPN has
  /// chosen, if any.
  package typealias HandlerFactory = (any Transport, _ protocolName: String?) ->
    any TransportHandler

  let certificate: ServerCertificate
  let loop: Loop
  let handshakes: Mailbox
  let timeout: Interval
  let failures: Gauge
  let makeHandler: HandlerFactory
  let makePlainHandler: TransportHandlerFactory

  /// - Parameters:
  ///   - certificate: What the server presents.
  ///   - loop: The loop of the connections.
  ///   - handshakes: A loop without connections. A signature can take milliseconds, so handshakes
  ///     are computed there.
  ///   - timeout: How long a client has for its handshake.
  ///   - failures: Counts the handshakes that fail.
  ///   - makeHandler: Makes the handler that speaks through TLS.
  ///   - makePlainHandler: Makes the handler for a client that does not speak TLS at all.
  package init(
    presenting certificate: ServerCertificate, on loop: Loop, computingOn handshakes: Mailbox,
    timeout: Interval, failures: Gauge, makeHandler: @escaping HandlerFactory,
    makePlainHandler: @escaping TransportHandlerFactory
  ) {
    self.certificate = certificate
    self.loop = loop
    self.handshakes = handshakes
    self.timeout = timeout
    self.failures = failures
    self.makeHandler = makeHandler
    self.makePlainHandler = makePlainHandler
  }

  /// Returns the first handler of a new connection.
  package func accept(_ socket: any Transport) -> any TransportHandler {
    Handshake(on: socket, acceptor: self)
  }
}
