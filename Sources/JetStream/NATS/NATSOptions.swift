import CNATS
import Glibc

/// Where NATS is, and how to get in.
package struct NATSOptions {
  package var urls: [ServerURL] = []
  /// Paths: of a `.creds` file, of the authorities to trust, and of a client's certificate and key.
  package var credentials, authorities, certificate, key: String?

  package init() {}

  /// The servers, without their secrets, or what may be the beginning of one.
  var description: String {
    urls[(urls.lastIndex(where: \.mayBeRemainder) ?? 0)...].map(\.description)
      .joined(separator: ", ")
  }

  func apply(to options: OpaquePointer?) throws(NATSError) {
    var servers = urls.map { UnsafePointer<CChar>(strdup($0.libraryForm)) }
    defer { for server in servers { free(UnsafeMutablePointer(mutating: server)) } }
    try check(natsOptions_SetServers(options, &servers, Int32(servers.count)), "--nats")
    if let credentials {
      guard Self.holdsCredentials(credentials) else {
        throw NATSError(
          description:
            "--nats-creds must be a file with a user's JWT and seed, and \(credentials) is not.",
          isFinal: true)
      }
      try check(natsOptions_SetUserCredentialsFromFiles(options, credentials, nil), "--nats-creds")
    }
    if authorities != nil || certificate != nil || urls.contains(where: \.wantsTLS) {
      // libnats sends the URL's host as SNI by itself from 3.9 on. No option makes earlier ones.
      try check(natsOptions_SetSecure(options, true), "TLS")
      // libnats trusts nobody by itself, so the system's authorities are the default.
      let trusted = authorities ?? "/etc/ssl/certs/ca-certificates.crt"
      try check(natsOptions_LoadCATrustedCertificates(options, trusted), "--nats-ca")
    }
    if let certificate {
      try check(
        natsOptions_LoadCertificatesChain(options, certificate, key ?? certificate), "--nats-cert")
    }
    natsOptions_SetName(options, "weir")
    natsOptions_SetNoEcho(options, true)
    natsOptions_UseGlobalMessageDelivery(options, true)
    natsOptions_SetSendAsap(options, true)
    // A server that hangs must be left for another well before a lease lapses.
    natsOptions_SetPingInterval(options, 700)
    natsOptions_SetMaxPingsOut(options, 3)
    natsOptions_SetWriteDeadline(options, 2000)
    natsOptions_SetTimeout(options, 1500)
    natsOptions_SetMaxReconnect(options, -1)
    natsOptions_SetReconnectWait(options, 200)
  }

  /// libnats would find out only on connecting, and take it for a fault that passes.
  private static func holdsCredentials(_ path: String) -> Bool {
    guard let file = fopen(path, "r") else { return false }
    defer { fclose(file) }
    var text = [CChar](repeating: 0, count: 64 << 10)
    fread(&text, 1, text.count - 1, file)
    return strstr(text, "NATS USER JWT") != nil && strstr(text, "NKEY SEED") != nil
  }

  private func check(_ status: natsStatus, _ setting: String) throws(NATSError) {
    guard status != NATS_OK else { return }
    throw NATSError(description: "\(setting) cannot be used: \(NATSError(status))", isFinal: true)
  }
}

/// Why a call to NATS failed.
package struct NATSError: Error, CustomStringConvertible {
  package let description: String
  /// Whether trying again cannot help.
  var isFinal = false
  /// JetStream's `err_code`.
  var code = 0
}

extension NATSError {
  /// It must be made on the thread of the call that failed.
  init(_ status: natsStatus) {
    var last = NATS_OK
    let detail = nats_GetLastError(&last).flatMap { last == status ? String(cString: $0) : nil }
    // It begins with the place in libnats's source.
    let reason = detail.map { String($0.drop { $0 != " " }.dropFirst()) }
    let final = [
      NATS_CONNECTION_AUTH_FAILED, NATS_SSL_ERROR, NATS_SECURE_CONNECTION_WANTED,
      NATS_SECURE_CONNECTION_REQUIRED, NATS_INVALID_ARG, NATS_ADDRESS_MISSING,
    ]
    self.init(
      description: reason ?? String(cString: natsStatus_GetText(status)),
      isFinal: final.contains(status))
  }
}
