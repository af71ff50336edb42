import CNghttp2
import Core

/// nghttp2's state of one connection, behind methods that take no pointers.
///
/// nghttp2 calls a `FrameHandler` from within `receive` and `produceOutput`. It holds that, and
/// each stream, unretained. That is safe because the session retains the handler, and the handler
/// retains each stream until nghttp2 has closed it.
final class Session {
  enum Failure: Error {
    case flood
    /// The client does not speak HTTP/2, or memory has run out.
    case other
  }

  /// The connection's window only has to cover what is in flight, since it is given back at once.
  private static let connectionWindow: Int32 = 4 << 20
  /// RFC 9218's default urgency, with the streams taking turns.
  private static let priority = nghttp2_extpri(urgency: 3, inc: 1)

  let handler: FrameHandler
  private let session: OpaquePointer

  init(handler: FrameHandler, maxStreams: Int, headLimit: Int) {
    var options: OpaquePointer?
    guard nghttp2_option_new(&options) == 0 else { fatalError("Out of memory") }
    defer { nghttp2_option_del(options) }
    // A stream's window is given back only as its body is used, which is what holds an upload back.
    nghttp2_option_set_no_auto_window_update(options, 1)
    nghttp2_option_set_no_closed_streams(options, 1)
    nghttp2_option_set_max_continuations(options, max(64, headLimit >> 12))
    // nghttp2's limit on resets is too low for a page that cancels all its streams a few times. So
    // it is turned off, and `FloodGuard` limits resets.
    nghttp2_option_set_stream_reset_rate_limit(options, .max, 0)
    var session: OpaquePointer?
    nghttp2_session_server_new2(
      &session, FrameHandler.callbacks, Unmanaged.passUnretained(handler).toOpaque(), options)
    guard let session else { fatalError("Out of memory") }
    self.session = session
    self.handler = handler

    let settings = [
      (NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, maxStreams),
      (NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1),
    ].map { nghttp2_settings_entry(settings_id: Int32($0.rawValue), value: UInt32($1)) }
    nghttp2_submit_settings(session, 0, settings, settings.count)
    nghttp2_session_set_local_window_size(session, 0, 0, Self.connectionWindow)
  }

  deinit { nghttp2_session_del(session) }

  // MARK: The connection

  /// Whether a `GOAWAY` has been sent or received, and nothing remains to be done.
  var isOver: Bool {
    nghttp2_session_want_read(session) == 0 && nghttp2_session_want_write(session) == 0
  }

  /// How many frames other than `DATA` wait to be sent.
  var queuedFrames: Int { nghttp2_session_get_outbound_queue_size(session) }

  /// After a failure, the session must not be used again.
  func receive(_ bytes: Span<UInt8>) throws(Failure) {
    let result = bytes.withUnsafeBufferPointer {
      nghttp2_session_mem_recv(session, $0.baseAddress, $0.count)
    }
    guard result < 0 else { return }
    let error = nghttp2_error(Int32(result))
    throw error == NGHTTP2_ERR_FLOODED || error == NGHTTP2_ERR_TOO_MANY_CONTINUATIONS
      ? .flood : .other
  }

  /// Adds frames to the handler's output, until that is full or there are no more.
  func produceOutput() throws(Failure) {
    while !handler.isOutputFull {
      var frame: UnsafePointer<UInt8>?
      let length = nghttp2_session_mem_send(session, &frame)
      guard length >= 0 else { throw .other }
      guard length > 0 else { return }
      handler.addOutput(UnsafeBufferPointer(start: frame, count: length).span)
    }
  }

  /// Tells the client to begin no more requests. Those that it has begun go on.
  func goAway() {
    let last = nghttp2_session_get_last_proc_stream_id(session)
    nghttp2_submit_goaway(session, 0, last, NGHTTP2_NO_ERROR.rawValue, nil, 0)
  }

  /// Makes a `GOAWAY` the last frame.
  func terminate(because error: nghttp2_error_code) {
    nghttp2_session_terminate_session(session, error.rawValue)
  }

  // MARK: A stream

  func sendInterimResponse(_ head: inout HeadEncoder, on id: Int32) {
    head.withFields(areIndexed: false) {
      nghttp2_submit_headers(session, 0, id, nil, $0, $1, nil)
    }
  }

  /// If there is a body, nghttp2 asks the stream for it as the client's windows allow.
  func respond(_ head: inout HeadEncoder, on id: Int32, hasBody: Bool, isIndexed: Bool) {
    // A client's priorities would let one endless stream keep the connection from the others.
    var priority = Self.priority
    nghttp2_session_change_extpri_stream_priority(session, id, &priority, 1)
    var body = FrameHandler.bodyProvider
    head.withFields(areIndexed: isIndexed) { fields, count in
      if hasBody {
        nghttp2_submit_response(session, id, fields, count, &body)
      } else {
        nghttp2_submit_response(session, id, fields, count, nil)
      }
    }
  }

  /// Has nghttp2 ask again for a body of which there was no more.
  func resumeBody(of id: Int32) { nghttp2_session_resume_data(session, id) }

  /// Lets the client send this many more bytes of the request's body.
  func giveBackWindow(_ count: Int, of id: Int32) {
    nghttp2_session_consume_stream(session, id, count)
  }

  func setWindow(of id: Int32, to size: Int) {
    nghttp2_session_set_local_window_size(session, 0, id, Int32(size))
  }

  /// Sends a ping that carries the stream's id.
  func ping(about id: Int32) {
    handler.unansweredPings += 1
    withUnsafeBytes(of: Int64(id)) {
      _ = nghttp2_submit_ping(session, 0, $0.assumingMemoryBound(to: UInt8.self).baseAddress)
    }
  }

  func reset(_ id: Int32, because error: nghttp2_error_code) {
    nghttp2_submit_rst_stream(session, 0, id, error.rawValue)
  }
}
