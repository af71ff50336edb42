import CNghttp2
import Core
import HTTP

/// Acts on what nghttp2 reports about one connection's frames, and keeps the connection's streams.
///
/// nghttp2 must not be re-entered, so nothing here calls the application. It only records what has
/// happened in each stream, and lists those that have changed. The connection advances them later.
final class FrameHandler {
  /// Output is written once it has reached this size, so that a full socket is noticed in time.
  private static let maxOutput = 48 << 10
  /// A head this far over its limit gets no answer. A few bytes can decompress to a very long one.
  private static let maxHeadExcess = 256 << 10
  /// How many of a flood's frames such a head counts as.
  private static let hugeHeadCost = 1000
  /// What HPACK adds to the size of each field.
  private static let fieldOverhead = 32

  /// The connection owns this object, through its session.
  unowned(unsafe) var connection: HTTP2Connection?
  private let context: HTTP2Context
  private(set) var streams: [HTTP2Stream] = []
  private var changedStreams: [HTTP2Stream] = []
  /// The head that is arriving. The frames of two heads are never interleaved.
  private var head: HeadAssembler?
  /// The size of the trailers that are arriving, as HPACK counts it.
  private var trailerSize = 0
  var floodGuard: FloodGuard
  /// The answers to these are no part of a flood.
  var unansweredPings = 0

  init(context: HTTP2Context) {
    self.context = context
    floodGuard = FloodGuard(at: context.loop.now)
  }

  /// When the head that is arriving began, if one is.
  var headStart: Instant? { head?.start }
  var hasChangedStreams: Bool { !changedStreams.isEmpty }
  var isOutputFull: Bool { context.output.count >= Self.maxOutput }

  func addOutput(_ bytes: Span<UInt8>) { context.output.append(span: bytes) }

  func noteChange(in stream: HTTP2Stream) {
    guard !stream.hasChanged else { return }
    stream.hasChanged = true
    changedStreams.append(stream)
  }

  func takeChangedStreams() -> [HTTP2Stream] {
    defer { changedStreams = [] }
    return changedStreams
  }

  /// Closes every stream, because the connection is closing. nghttp2 must not be used afterwards.
  func closeAllStreams() {
    while let stream = streams.last { close(stream) }
  }

  // MARK: Receiving

  private func willReceive(_ frame: nghttp2_frame_hd) {
    switch nghttp2_frame_type(UInt32(frame.type)) {
    case NGHTTP2_HEADERS: trailerSize = 0
    case NGHTTP2_WINDOW_UPDATE: break
    case NGHTTP2_DATA where frame.length > 0 || frame.endsStream: break
    case NGHTTP2_PING where frame.answersPing && unansweredPings > 0: unansweredPings -= 1
    default: floodGuard.count()
    }
  }

  private func beginHead(of id: Int32) {
    head = HeadAssembler(streamID: id, limit: context.limits.head, at: context.loop.now)
  }

  /// Returns whether the rest of the head is wanted. Trailers are ignored, as in HTTP/1.1.
  private func addField(name: Span<UInt8>, value: Span<UInt8>, to id: Int32) -> Bool {
    guard head?.streamID == id else {
      trailerSize += name.count + value.count + Self.fieldOverhead
      if trailerSize > context.limits.head { floodGuard.count() }
      return true
    }
    head?.add(name: name, value: value)
    guard head?.excess ?? 0 > Self.maxHeadExcess else { return true }
    floodGuard.count(frames: Self.hugeHeadCost)
    return false
  }

  /// Returns the new stream.
  private func endHead(_ frame: nghttp2_frame_hd) -> HTTP2Stream? {
    guard let connection, let request = head?.finish(hasBody: !frame.endsStream) else { return nil }
    head = nil
    let stream = HTTP2Stream(id: frame.stream_id, request: request, on: connection)
    stream.index = Int32(streams.count)
    streams.append(stream)
    floodGuard.note(openStreams: streams.count)
    noteChange(in: stream)
    return stream
  }

  private func didClose(_ id: Int32, _ stream: HTTP2Stream?) {
    if head?.streamID == id { head = nil }
    if let stream { close(stream) }
  }

  /// The last stream takes this one's index.
  private func close(_ stream: HTTP2Stream) {
    if stream.isInUse { noteChange(in: stream) }
    stream.didClose()
    streams.swapAt(Int(stream.index), streams.count - 1)
    streams[Int(stream.index)].index = stream.index
    streams.removeLast()
  }
}

// MARK: nghttp2's callbacks

extension FrameHandler {
  /// Says how much of a stream's body goes in its next frame. Another callback then copies that
  /// straight to the output.
  static var bodyProvider: nghttp2_data_provider {
    nghttp2_data_provider(source: nghttp2_data_source()) { session, id, _, room, flags, _, _ in
      guard let part = HTTP2Stream.find(id, in: session)?.nextPart(upTo: room) else {
        return Int(NGHTTP2_ERR_DEFERRED.rawValue)
      }
      flags?.pointee |= NGHTTP2_DATA_FLAG_NO_COPY.rawValue
      if part.isLast { flags?.pointee |= NGHTTP2_DATA_FLAG_EOF.rawValue }
      return part.length
    }
  }

  /// nghttp2 only reads this table once it has been filled in.
  nonisolated(unsafe) static let callbacks: OpaquePointer? = {
    var callbacks: OpaquePointer?
    guard nghttp2_session_callbacks_new(&callbacks) == 0 else { fatalError("Out of memory") }
    setHeadCallbacks(in: callbacks)
    setReceivingCallbacks(in: callbacks)
    setSendingCallbacks(in: callbacks)
    return callbacks
  }()

  private static func setHeadCallbacks(in callbacks: OpaquePointer?) {
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks) { _, frame, handler in
      if let frame, frame.isRequestHead {
        FrameHandler.at(handler)?.beginHead(of: frame.pointee.hd.stream_id)
      }
      return 0
    }
    nghttp2_session_callbacks_set_on_header_callback(callbacks) {
      _, frame, name, nameLength, value, valueLength, _, handler in
      guard let frame, let handler = FrameHandler.at(handler) else { return 0 }
      let name = UnsafeBufferPointer(start: name, count: nameLength)
      let value = UnsafeBufferPointer(start: value, count: valueLength)
      let goesOn = handler.addField(
        name: name.span, value: value.span, to: frame.pointee.hd.stream_id)
      return goesOn ? 0 : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE.rawValue
    }
    nghttp2_session_callbacks_set_on_invalid_header_callback(callbacks) {
      _, _, _, _, _, _, _, handler in
      FrameHandler.at(handler)?.floodGuard.count()
      FrameHandler.at(handler)?.head?.addInvalidField()
      return 0
    }
  }

  private static func setReceivingCallbacks(in callbacks: OpaquePointer?) {
    nghttp2_session_callbacks_set_on_begin_frame_callback(callbacks) { _, frame, handler in
      if let frame { FrameHandler.at(handler)?.willReceive(frame.pointee) }
      return 0
    }
    // Such a frame makes nghttp2 reset its stream, which costs as much as a reset by the client.
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks) { _, _, _, handler in
      FrameHandler.at(handler)?.floodGuard.count()
      return 0
    }
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks) { session, frame, handler in
      guard let frame else { return 0 }
      let header = frame.pointee.hd
      if frame.isRequestHead, let stream = FrameHandler.at(handler)?.endHead(header) {
        let pointer = Unmanaged.passUnretained(stream).toOpaque()
        nghttp2_session_set_stream_user_data(session, header.stream_id, pointer)
      }
      if let id = frame.answeredPing { HTTP2Stream.find(id, in: session)?.stopAwaitingPing() }
      if header.endsStream { HTTP2Stream.find(header.stream_id, in: session)?.didReceiveEnd() }
      return 0
    }
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks) {
      session, _, id, bytes, count, _ in
      // The stream's own window bounds what it holds, so it need not hold up the other streams.
      nghttp2_session_consume_connection(session, count)
      let bytes = UnsafeBufferPointer(start: bytes, count: count)
      HTTP2Stream.find(id, in: session)?.didReceive(bytes.span)
      return 0
    }
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks) { session, id, _, handler in
      FrameHandler.at(handler)?.didClose(id, HTTP2Stream.find(id, in: session))
      return 0
    }
  }

  private static func setSendingCallbacks(in callbacks: OpaquePointer?) {
    nghttp2_session_callbacks_set_send_data_callback(callbacks) {
      session, frame, frameHeader, length, _, handler in
      guard let frame, let handler = FrameHandler.at(handler),
        let stream = HTTP2Stream.find(frame.pointee.hd.stream_id, in: session)
      else { return NGHTTP2_ERR_CALLBACK_FAILURE.rawValue }
      let frameHeader = UnsafeBufferPointer(
        start: frameHeader, count: nghttp2_frame_hd.encodedLength)
      handler.addOutput(frameHeader.span)
      stream.takePart(ofLength: length, into: handler.addOutput)
      return handler.isOutputFull ? NGHTTP2_ERR_PAUSE.rawValue : 0
    }
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks) { session, frame, _ in
      guard let header = frame?.pointee.hd, header.isPartOfMessage else { return 0 }
      HTTP2Stream.find(header.stream_id, in: session)?.didSendFrame(isLast: header.endsStream)
      return 0
    }
  }

  private static func at(_ pointer: UnsafeMutableRawPointer?) -> FrameHandler? {
    pointer.map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
  }
}

extension HTTP2Stream {
  fileprivate static func find(_ id: Int32, in session: OpaquePointer?) -> HTTP2Stream? {
    nghttp2_session_get_stream_user_data(session, id).map {
      Unmanaged.fromOpaque($0).takeUnretainedValue()
    }
  }
}

extension UnsafePointer<nghttp2_frame> {
  fileprivate var isRequestHead: Bool {
    pointee.hd.type == NGHTTP2_HEADERS.rawValue && pointee.headers.cat == NGHTTP2_HCAT_REQUEST
  }

  /// The id that `Session.ping` has sent, if this frame answers such a ping.
  fileprivate var answeredPing: Int32? {
    guard pointee.hd.answersPing else { return nil }
    let data = pointee.ping.opaque_data
    return Int32(exactly: Swift.withUnsafeBytes(of: data) { $0.loadUnaligned(as: Int64.self) })
  }
}

extension nghttp2_frame_hd {
  /// The length of every frame's header.
  fileprivate static var encodedLength: Int { 9 }

  fileprivate var isPartOfMessage: Bool {
    type == NGHTTP2_DATA.rawValue || type == NGHTTP2_HEADERS.rawValue
  }

  fileprivate var answersPing: Bool {
    type == NGHTTP2_PING.rawValue && UInt32(flags) & NGHTTP2_FLAG_ACK.rawValue != 0
  }

  fileprivate var endsStream: Bool {
    isPartOfMessage && UInt32(flags) & NGHTTP2_FLAG_END_STREAM.rawValue != 0
  }
}
