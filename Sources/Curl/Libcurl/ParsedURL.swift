import CCurl
import Core

/// An `http` or `https` URL as libcurl parses it. A transfer is given this same object, so the host
/// that was checked is the host that is called.
///
/// It owns its handle, which never changes after `init`.
final class ParsedURL {
  struct Origin: Equatable {
    let scheme: String
    /// In lower case. An IP address is in its usual form, and an IPv6 address in brackets.
    let host: String
    let port: Int

    /// Whether it is reached by TLS, or without leaving this machine.
    var isSecure: Bool {
      scheme == "https" || host == "localhost" || host == "[::1]"
        || (host.hasPrefix("127.") && IPAddress(host) != nil)
    }
  }

  let handle: OpaquePointer
  let origin: Origin

  /// Spaces and letters beyond ASCII are escaped. With a `base`, the text may be relative.
  init?(_ text: String, relativeTo base: ParsedURL? = nil) {
    guard !text.utf8.contains(0), let handle = base.map({ curl_url_dup($0.handle) }) ?? curl_url()
    else { return nil }
    let flags = UInt32(CURLU_ALLOW_SPACE | CURLU_URLENCODE)
    guard curl_url_set(handle, CURLUPART_URL, text, flags) == CURLUE_OK,
      let scheme = Self.part(CURLUPART_SCHEME, of: handle), scheme == "http" || scheme == "https",
      let host = Self.part(CURLUPART_HOST, of: handle), host.utf8.allSatisfy({ $0 < 128 }),
      let port = Self.part(CURLUPART_PORT, of: handle, flags: CURLU_DEFAULT_PORT).flatMap(Int.init)
    else {
      curl_url_cleanup(handle)
      return nil
    }
    self.handle = handle
    origin = Origin(scheme: scheme, host: host.lowercased(), port: port)
  }

  deinit { curl_url_cleanup(handle) }

  /// Whether the port was written, rather than implied by the scheme.
  var hasPort: Bool { Self.part(CURLUPART_PORT, of: handle) != nil }

  private static func part(_ part: CURLUPart, of handle: OpaquePointer, flags: Int32 = 0) -> String?
  {
    var text: UnsafeMutablePointer<CChar>?
    guard curl_url_get(handle, part, &text, UInt32(flags)) == CURLUE_OK, let text else {
      return nil
    }
    defer { curl_free(text) }
    return String(cString: text)
  }
}
