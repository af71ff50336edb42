import Access
import Broker
import Core
import EventWire
import HTTP
import Signals

/// Joins a subscription to a streamed response. Events go out as encoded payloads, and the stream's
/// writability comes back as demand.
///
/// The subscription and the stream both keep the sink alive, and both release it when either ends.
/// All three belong to one loop.
///
/// The sink is generic because storing `any ResponseStream` would cost each subscriber 16 bytes more.
final class ResponseSink<Stream: ResponseStream> {
  private let subscription: Subscription
  private let stream: Stream
  private let payloads: PayloadCache
  private var expiryTimer: Timer?
  private let format: EventFormat
  /// Only the admin sees errors in full, since they may quote values.
  private var redactsErrors = true

  init(
    from subscription: Subscription, to stream: Stream, format: EventFormat, payloads: PayloadCache
  ) {
    self.subscription = subscription
    self.stream = stream
    self.format = format
    self.payloads = payloads
  }

  deinit { expiryTimer?.cancel() }

  /// Sends the first event and starts the subscription. If the client resumes, that event repeats
  /// `resumedID`, so the client keeps its place should it disconnect before any other event.
  func start(resumedID: String?, for grant: Grant, on loop: Loop) {
    redactsErrors = !grant.isAdmin
    // Forming a weak reference allocates a side table and slows reference counting, even if unused.
    if grant.expiry != nil {
      expiryTimer = grant.onExpiry(on: loop) { [weak self] in self?.send(.tokenExpired) }
    }
    stream.delegate = self
    send(.opened(subscription.status, position: subscription.position, resumedID: resumedID))
    subscription.start(to: self)
  }

  private func send(_ event: ControlEvent) {
    let encoded = format.encode(event)
    if encoded.ending != nil { subscription.close() }
    stream.send(encoded)
  }
}

extension ResponseSink: Sink {
  var isWritable: Bool { stream.isWritable }

  func send(_ batch: Batch) { stream.write(payloads.payload(for: batch, in: format)) }

  func send(_ signal: Signal, from source: StreamName, id: EventID?) {
    send(.signal(redactsErrors ? signal.redacted : signal, from: source, id: id))
  }

  func send(end completion: Completion, of source: StreamName, id: EventID) {
    send(.streamEnded(redactsErrors ? completion.redacted : completion, of: source, id: id))
  }

  func send(trace event: TimelineEvent, ofStage pointer: String, suppressed: Int) {
    send(.trace(event, stage: pointer, suppressed: suppressed))
  }

  func flush() { stream.flush() }
}

extension ResponseSink: ResponseStreamDelegate {
  func streamDidBecomeWritable() { subscription.resume() }

  func streamIsIdle() {
    send(.heartbeat)
    stream.flush()
  }

  func streamWasInterrupted() { subscription.close() }
}

extension ResponseStream {
  /// Writes a control event, and ends the stream if the event calls for that.
  func send(_ event: EncodedEvent) {
    if !event.bytes.isEmpty { write(Payload(event.bytes)) }
    switch event.ending {
    case .finish: finish()
    case .abort: abort()
    case nil: break
    }
  }
}
