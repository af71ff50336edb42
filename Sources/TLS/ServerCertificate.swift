package import Core

/// The certificate that a server presents, which can be replaced while it runs. All loops share it.
package final class ServerCertificate: Sendable {
  package let chainFile: String
  private let keyFile: String
  private let current: Locked<Credentials>

  /// Reads both files, which are PEM. They may be the same file.
  package init(chainFile: String, keyFile: String) throws(TLSError) {
    self.chainFile = chainFile
    self.keyFile = keyFile
    current = Locked(try Credentials(chainFile: chainFile, keyFile: keyFile))
  }

  package var expiry: Timestamp { Timestamp(microseconds: credentials.expiry * 1_000_000) }

  var credentials: Credentials { current.withLock { $0 } }

  /// Reads both files again, for connections from now on. If that fails, nothing changes.
  package func reload() throws(TLSError) {
    let renewed = try Credentials(chainFile: chainFile, keyFile: keyFile)
    current.withLock { $0 = renewed }
  }
}
