import TLS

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
