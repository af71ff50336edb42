import CCurl
package import Core
import Signals
package import Streams

/// Makes one request at a time for a thread that may wait, and keeps the connection for the next.
///
/// It is for the commands that are clients of a server, and never for a loop. The reply is read from
/// the socket only while the caller asks for more, so a slow caller slows the server.
///
/// libcurl holds an unretained pointer to this object, and calls it only from within `next`.
package final class BlockingSession {
  private let multi: UnsafeMutableRawPointer
  private let certificatesPath: String?
  private var easy: EasyHandle?
  private var head = ReplyHeadReader(limit: 0)
  private var events = Deque<OutboundEvent>()

  /// Whether any request has reached a server.
  package private(set) var hasConnected = false

  /// - Parameter certificatesPath: A PEM file of authorities to trust in place of the system's.
  package init?(trusting certificatesPath: String?) {
    guard MultiHandle.isLibraryReady, let multi = curl_multi_init() else { return nil }
    self.multi = multi
    self.certificatesPath = certificatesPath
  }

  deinit {
    cancel()
    curl_multi_cleanup(multi)
  }

  /// Whether the text is a URL that a request can go to.
  package static func accepts(url: String) -> Bool { ParsedURL(url) != nil }

  /// Starts a request in place of the last one. No redirect is followed, and libcurl sends the
  /// request again if a kept connection turns out to be closed, so it has to be safe to repeat.
  package func start(_ request: OutboundRequest) {
    cancel()
    guard let easy = ParsedURL(request.url).flatMap({ EasyHandle(request, to: $0) }) else {
      return events.append(OutboundEvent(ending: CURLE_URL_MALFORMAT))
    }
    self.easy = easy
    head = ReplyHeadReader(limit: Limits().head)
    if let certificatesPath {
      _ = weir_curl_set_pointer(easy.handle, CURLOPT_CAINFO, certificatesPath)
    }
    setCallbacks(of: easy)
    curl_multi_add_handle(multi, easy.handle)
  }

  /// The next part of the reply. It returns `nil` after `timeout` at the latest if there is none yet.
  package func next(timeout: Interval) -> OutboundEvent? {
    if events.isEmpty {
      curl_multi_poll(multi, nil, 0, Int32(clamping: timeout.milliseconds), nil)
      var count: Int32 = 0
      curl_multi_perform(multi, &count)
      if let message = curl_multi_info_read(multi, &count)?.pointee, message.msg == CURLMSG_DONE {
        events.append(OutboundEvent(ending: message.data.result))
      }
    }
    return events.popFirst()
  }

  /// Ends the request. If it is still under way, that closes its connection.
  package func cancel() {
    if let easy = easy.take() { curl_multi_remove_handle(multi, easy.handle) }
    events = Deque()
  }

  private func setCallbacks(of easy: EasyHandle) {
    for option in [CURLOPT_PREREQDATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA] {
      _ = weir_curl_set_pointer(easy.handle, option, Unmanaged.passUnretained(self).toOpaque())
    }
    _ = weir_curl_set_before_request(easy.handle) { context, _, _, _, _ in
      BlockingSession.from(context)?.hasConnected = true
      return CURL_PREREQFUNC_OK
    }
    _ = weir_curl_set_writer(easy.handle, CURLOPT_HEADERFUNCTION) { bytes, _, count, context in
      BlockingSession.from(context)?.receive(line: .init(start: bytes, count: count)) ?? 0
    }
    _ = weir_curl_set_writer(easy.handle, CURLOPT_WRITEFUNCTION) { bytes, _, count, context in
      let piece = Array(UnsafeRawBufferPointer(start: bytes, count: count))
      BlockingSession.from(context)?.events.append(.body(piece))
      return count
    }
  }

  private static func from(_ context: UnsafeMutableRawPointer?) -> BlockingSession? {
    context.map { Unmanaged<BlockingSession>.fromOpaque($0).takeUnretainedValue() }
  }

  /// Returns how many bytes were accepted. libcurl aborts the transfer if that is not all of them.
  private func receive(line: UnsafeRawBufferPointer) -> Int {
    if let event = head.read(line: ArraySlice(line), status: easy?.status ?? 0) {
      events.append(event)
    }
    return head.limitError == nil ? line.count : 0
  }
}
