import CCurl
import Core
import Signals
import Streams

/// One request and its reply. What libcurl reports is queued, and a job passes it to the handler later.
///
/// libcurl holds an unretained pointer to this object, and calls it only while `MultiHandle` retains it.
final class Transfer: Job {
  /// Reading stops while this much of the body waits for the job.
  private static let maxQueuedBytes = 256 << 10

  let easy: EasyHandle
  var isScheduled = false
  var isPaused = false {
    didSet { if isCurlPaused, !isPaused { loop.schedule(self) } }
  }

  private let loop: Loop
  private var handler: ((OutboundEvent) -> Void)?
  private var head: ReplyHeadReader
  private var events = Deque<OutboundEvent>()
  private var queuedBytes = 0
  /// Whether libcurl has been told to stop reading.
  private var isCurlPaused = false
  private var wasSent = false

  init(
    _ easy: EasyHandle, on loop: Loop, limits: Limits, handler: @escaping (OutboundEvent) -> Void
  ) {
    self.easy = easy
    self.loop = loop
    self.handler = handler
    head = ReplyHeadReader(limit: limits.head)
    let context = Unmanaged.passUnretained(self).toOpaque()
    _ = weir_curl_set_pointer(easy.handle, CURLOPT_HEADERDATA, context)
    _ = weir_curl_set_pointer(easy.handle, CURLOPT_WRITEDATA, context)
    _ = weir_curl_set_writer(easy.handle, CURLOPT_HEADERFUNCTION) { bytes, _, count, context in
      Transfer.from(context)?.receive(line: .init(start: bytes, count: count)) ?? 0
    }
    _ = weir_curl_set_writer(easy.handle, CURLOPT_WRITEFUNCTION) { bytes, _, count, context in
      Transfer.from(context)?.receive(body: .init(start: bytes, count: count)) ?? 0
    }
    _ = weir_curl_set_pointer(easy.handle, CURLOPT_PREREQDATA, context)
    _ = weir_curl_set_before_request(easy.handle) { context, _, _, _, _ in
      Transfer.from(context)?.maySend() == true ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT
    }
  }

  func removeHandler() { handler = nil }

  func end(with code: CURLcode) {
    isCurlPaused = false
    // `maySend` refused a second attempt, so the real failure is that the first had no answer.
    let code = code == CURLE_ABORTED_BY_CALLBACK ? CURLE_GOT_NOTHING : code
    report(head.limitError.map(OutboundEvent.failure) ?? OutboundEvent(ending: code))
  }

  func run() {
    queuedBytes = 0
    while let event = events.popFirst() { handler?(event) }
    guard isCurlPaused, !isPaused, handler != nil else { return }
    isCurlPaused = false
    let code = easy.resume()
    if code != CURLE_OK { end(with: code) }
  }

  private static func from(_ context: UnsafeMutableRawPointer?) -> Transfer? {
    context.map { Unmanaged<Transfer>.fromOpaque($0).takeUnretainedValue() }
  }

  /// libcurl sends a request again if a reused connection closes unanswered, though the remote may
  /// have acted on it. That is allowed only for idempotent methods.
  private func maySend() -> Bool {
    defer { wasSent = true }
    return !wasSent || easy.isIdempotent
  }

  /// Returns how many bytes were accepted. libcurl aborts the transfer if that is not all of them.
  private func receive(line: UnsafeRawBufferPointer) -> Int {
    if let event = head.read(line: ArraySlice(line), status: easy.status) { report(event) }
    return head.limitError == nil ? line.count : 0
  }

  private func receive(body: UnsafeRawBufferPointer) -> Int {
    guard !isPaused, queuedBytes < Self.maxQueuedBytes else {
      isCurlPaused = true
      return Int(CURL_WRITEFUNC_PAUSE)
    }
    queuedBytes += body.count
    report(.body(Array(body)))
    return body.count
  }

  private func report(_ event: OutboundEvent) {
    events.append(event)
    loop.schedule(self)
  }
}

extension OutboundEvent {
  init(ending code: CURLcode) {
    let error = StreamError(
      code: "network", message: "The request failed: \(String(cString: curl_easy_strerror(code))).")
    switch code {
    case CURLE_OK: self = .end
    case CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT,
      CURLE_SSL_CONNECT_ERROR, CURLE_SEND_ERROR, CURLE_SEND_FAIL_REWIND, CURLE_RECV_ERROR,
      CURLE_GOT_NOTHING, CURLE_PARTIAL_FILE:
      self = .interruption(error)
    default: self = .failure(error)
    }
  }
}
