import Core
import HTTP
import HTTP1
import HTTP2
import Reactor
import TLS
import Transport

/// The flags of `weir serve` that say which protocols its port speaks.
struct ProtocolOptions {
  var certificateFile: String?
  var keyFile: String?
  var maxHTTP2Streams = 256

  /// Reads the certificate, if there is one.
  func load() throws(UsageError) -> ProtocolStack {
    guard certificateFile != nil || keyFile != nil else {
      return ProtocolStack(certificate: nil, maxHTTP2Streams: maxHTTP2Streams)
    }
    guard let certificateFile, let keyFile else {
      throw UsageError("TLS needs both --tls-cert and --tls-key. They may name the same file.")
    }
    do {
      let certificate = try ServerCertificate(chainFile: certificateFile, keyFile: keyFile)
      return ProtocolStack(certificate: certificate, maxHTTP2Streams: maxHTTP2Streams)
    } catch {
      throw UsageError("\(error). Check --tls-cert and --tls-key.")
    }
  }
}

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
        let isOverLimit = context.traffic.connectionDidOpen() > context.limits.connections
        return HTTP2Connection(on: transport, context: http2, isOverLimit: isOverLimit)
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
