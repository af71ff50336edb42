import CCurl
import Glibc
import Streams

/// libcurl's handle for one request, with all that it points to.
///
/// libcurl copies strings and the body. It borrows the URL and the headers, so those are freed
/// only after the handle.
final class EasyHandle {
  private static let streamConnectSeconds = 30
  private static let idempotentMethods = ["GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"]

  let handle: UnsafeMutableRawPointer
  let isIdempotent: Bool
  private let url: ParsedURL
  private var headers: UnsafeMutablePointer<curl_slist>?

  init?(_ request: OutboundRequest, to url: ParsedURL) {
    guard let handle = curl_easy_init() else { return nil }
    self.handle = handle
    self.url = url
    isIdempotent = Self.idempotentMethods.contains(request.method)
    guard setFixedOptions(), setOptions(for: request) else { return nil }
  }

  deinit {
    curl_easy_cleanup(handle)
    curl_slist_free_all(headers)
  }

  var status: Int { weir_curl_status(handle) }

  /// Resumes a paused transfer. libcurl may call the transfer's callbacks before this returns.
  func resume() -> CURLcode { curl_easy_pause(handle, CURLPAUSE_CONT) }

  private func setFixedOptions() -> Bool {
    set(CURLOPT_PROTOCOLS_STR, "http,https")
      // An empty string turns proxies off, whatever the environment says.
      && set(CURLOPT_PROXY, "")
      // HTTP/2 is not used, because a paused stream goes on filling a buffer of 32 MB.
      && set(CURLOPT_HTTP_VERSION, Int(CURL_HTTP_VERSION_1_1))
      && set(CURLOPT_HTTP_CONTENT_DECODING, 0)
      && set(CURLOPT_NOSIGNAL, 1)
      // Without this, cancelling a request would block until its DNS lookup had ended.
      && set(CURLOPT_QUICK_EXIT, 1)
      && set(CURLOPT_TCP_KEEPALIVE, 1)
      // With a folder of certificates as well, libcurl reads the file again for every connection.
      && set(CURLOPT_CAPATH, pointer: nil)
      && getenv("SSL_CERT_FILE").map { set(CURLOPT_CAINFO, pointer: $0) } != false
  }

  private func setOptions(for request: OutboundRequest) -> Bool {
    for line in request.headerLines {
      guard let longer = curl_slist_append(headers, line) else { return false }
      headers = longer
    }
    let body = request.body ?? (["POST", "PUT", "PATCH"].contains(request.method) ? [] : nil)
    return set(CURLOPT_CURLU, pointer: UnsafeRawPointer(url.handle))
      && set(CURLOPT_HTTPHEADER, pointer: headers)
      && set(CURLOPT_USERAGENT, "weir")
      && set(CURLOPT_CUSTOMREQUEST, request.method)
      && (!request.isStream || set(CURLOPT_CONNECTTIMEOUT, Self.streamConnectSeconds))
      && (request.method == "HEAD" ? set(CURLOPT_NOBODY, 1) : body.map(attach) != false)
  }

  private func attach(_ body: [UInt8]) -> Bool {
    // An empty array may have no address, and without one libcurl reads standard input.
    set(CURLOPT_POSTFIELDSIZE, body.count)
      && set(CURLOPT_COPYPOSTFIELDS, pointer: body.isEmpty ? [0] : body)
  }

  private func set(_ option: CURLoption, _ number: Int) -> Bool {
    weir_curl_set_number(handle, option, number) == CURLE_OK
  }

  private func set(_ option: CURLoption, _ text: String) -> Bool { set(option, pointer: text) }

  private func set(_ option: CURLoption, pointer: UnsafeRawPointer?) -> Bool {
    weir_curl_set_pointer(handle, option, pointer) == CURLE_OK
  }
}
