import Core
import HTTP
import HTTP1
import HTTP2
import Reactor
import TLS
import Transport

/// Chooses what is spoken on each connection: TLS or not, and which version of HTTP.
struct ProtocolStack {
  let certificate: ServerCertificate?
  let maxHTTP2Streams: Int

  var scheme: String { certificate == nil ? "http" : "https" }

  /// Returns what makes the handlers of one loop's connections.
  func makeHandlerFactory(context: ConnectionContext, account: MemoryAccount) throws
    -> TransportHandlerFactory
  {
    let http2 = HTTP2Context(context, maxStreams: maxHTTP2Streams, account: account)
    guard let certificate else {
      context.makeHTTP2Handler = { HTTP2Connection(on: $0, context: http2, isOverLimit: $1) }
      return { HTTP1Connection(on: $0, context: context) }
    }
    return TLSAcceptor(
      presenting: certificate, on: context.loop, computingOn: try startBackgroundLoop(),
      timeout: context.limits.headTimeout, failures: context.traffic.failedHandshakes,
      makeHandler: { transport, protocolName in
        guard protocolName == "h2" else { return HTTP1Connection(on: transport, context: context) }
        return HTTP2Connection(
          on: transport, context: http2, isOverLimit: !context.admitConnection())
      },
      makePlainHandler: { transport in
        let connection = HTTP1Connection(on: transport, context: context)
        connection.refuse(.malformed("this port speaks TLS, so use https:// and not http://"))
        return connection
      }
    ).accept
  }

  /// Reads the certificate again, if there is one.
  func reload(logger: Logger) {
    guard let certificate else { return }
    do {
      try certificate.reload()
      let expiry = certificate.expiry.rfc3339
      logger.log(.info, "read the certificate in \(certificate.chainFile), valid until \(expiry)")
    } catch {
      logger.log(.error, "the certificate stays as it was: \(error)")
    }
  }
}
