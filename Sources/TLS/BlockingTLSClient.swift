import CSSL

/// A TLS client that blocks its thread, for asking the server on this machine whether it is ready.
///
/// It does not verify the certificate, which names the server as others see it. So it must never be
/// given a secret to send.
package enum BlockingTLSClient {
  private static let maxReplyLength = 1024

  /// Sends the request on a connected socket, and returns the start of the reply.
  package static func send(_ request: [UInt8], on descriptor: Int32) throws(TLSError) -> [UInt8] {
    let context = SSL_CTX_new(TLS_client_method())
    defer { SSL_CTX_free(context) }
    guard let ssl = SSL_new(context) else { throw .withReason("cannot set up TLS") }
    defer { SSL_free(ssl) }
    var reply = [UInt8](repeating: 0, count: maxReplyLength)
    var count = 0
    guard SSL_set_fd(ssl, descriptor) == 1, SSL_connect(ssl) == 1,
      SSL_write_ex(ssl, request, request.count, &count) == 1,
      SSL_read_ex(ssl, &reply, reply.count, &count) == 1
    else { throw .withReason("the server gave no answer over TLS") }
    return Array(reply.prefix(count))
  }
}
