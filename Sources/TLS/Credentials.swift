import CSSL
import Glibc

/// A certificate chain and its key, as they were when they were read, with the server's TLS settings.
///
/// It never changes, and OpenSSL lets any thread make sessions from it. Each session keeps the
/// OpenSSL context alive, so open connections outlive the credentials that they began with.
final class Credentials: @unchecked Sendable {
  /// ALPN's names of the protocols, each after its length, with the preferred one first.
  private static let protocols: StaticString = "\u{2}h2\u{8}http/1.1\u{8}http/1.0"

  let context: OpaquePointer

  init(chainFile: String, keyFile: String) throws(TLSError) {
    guard let context = SSL_CTX_new(TLS_server_method()) else {
      throw .withReason("cannot set up TLS")
    }
    self.context = context
    guard weir_ssl_configure_server(context) == 1 else { throw .withReason("cannot set up TLS") }
    offerProtocols()
    try load(chainFile: chainFile, keyFile: keyFile)
  }

  deinit { SSL_CTX_free(context) }

  /// When the certificate expires, in seconds since 1970.
  var expiry: Int {
    var time = tm()
    ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(context)), &time)
    return timegm(&time)
  }

  private func load(chainFile: String, keyFile: String) throws(TLSError) {
    for file in [chainFile, keyFile] where access(file, R_OK) != 0 {
      throw TLSError("cannot read \(file): \(String(cString: strerror(errno)))")
    }
    // Without this, OpenSSL would ask for a key's passphrase on the terminal.
    SSL_CTX_set_default_passwd_cb(context) { _, _, _, _ in -1 }
    // A key that is loaded first is not compared with a certificate, so each fault has its own message.
    guard SSL_CTX_use_PrivateKey_file(context, keyFile, SSL_FILETYPE_PEM) == 1 else {
      throw .withReason("\(keyFile) must hold a private key in PEM, without a passphrase")
    }
    guard SSL_CTX_use_certificate_chain_file(context, chainFile) == 1 else {
      throw .withReason("\(chainFile) must hold a certificate and then its chain, in PEM")
    }
    defer { ERR_clear_error() }
    guard SSL_CTX_check_private_key(context) == 1 else {
      throw TLSError("the key in \(keyFile) is not that of the first certificate in \(chainFile)")
    }
  }

  private func offerProtocols() {
    SSL_CTX_set_alpn_select_cb(
      context,
      { _, chosen, chosenLength, offered, offeredLength, _ in
        let ours = Credentials.protocols
        var choice: UnsafeMutablePointer<UInt8>?
        let outcome = SSL_select_next_proto(
          &choice, chosenLength, ours.utf8Start, UInt32(ours.utf8CodeUnitCount), offered,
          offeredLength)
        guard outcome == OPENSSL_NPN_NEGOTIATED else { return SSL_TLSEXT_ERR_ALERT_FATAL }
        chosen?.pointee = UnsafePointer(choice)
        return SSL_TLSEXT_ERR_OK
      }, nil)
  }
}
