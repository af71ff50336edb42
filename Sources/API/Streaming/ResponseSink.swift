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
/// The size of a batch is known only once it has been read. So while memory for replies is short, a
/// sink waits if its last batch was large, and one that has been sent small batches goes on.
///
/// The sink is generic because storing `any ResponseStream` would cost each subscriber 16 bytes more.
final class ResponseSink<Stream: ResponseStream> {
  private enum BatchSize {
    case unknown, small, large
  }

  private let subscription: Subscription
  private let stream: Stream
  private let context: SinkContext
  /// Exists while the client has yet to take a large batch. Later events queue behind that.
  private var backlog: OutputQueue?
  private var permit = StreamPermit.unlimited
  private let format: EventFormat
  /// Only the admin sees errors in full, since they may quote values.
  private var redactsErrors = true
  private var lastBatchSize = BatchSize.unknown
  private var isWaitingForMemory = false

  init(
    from subscription: Subscription, to stream: Stream, format: EventFormat, context: SinkContext
  ) {
    self.subscription = subscription
    self.stream = stream
    self.format = format
    self.context = context
  }

  deinit { permit.release() }

  /// Sends the first event and starts the subscription. If the client resumes, that event repeats
  /// `resumedID`, so the client keeps its place should it disconnect before any other event.
  func start(
    resumedID: String?, for grant: Grant, holding permit: StreamPermit, on port: BrokerPort
  ) {
    self.permit = permit
    redactsErrors = !grant.isAdmin
    // Forming a weak reference allocates a side table and slows reference counting, even if unused.
    if grant.token != nil {
      self.permit.watch(grant, on: port) { [weak self] _ in self?.send(.tokenExpired) }
    }
    stream.delegate = self
    send(.opened(subscription.status, position: subscription.position, resumedID: resumedID))
    subscription.start(to: self)
  }

  private func send(_ event: ControlEvent) {
    let encoded = format.encode(event)
    if encoded.ending != nil { subscription.close() }
    guard let backlog else { return stream.send(encoded) }
    backlog.append(encoded.bytes)
    backlog.ending = backlog.ending ?? encoded.ending
  }

  @inline(never)
  private func enqueue(_ bytes: [UInt8]) {
    let backlog = backlog ?? OutputQueue(countedIn: context.memory)
    self.backlog = backlog
    backlog.append(context.memory.keep(bytes))
    lastBatchSize = .large
    drainBacklog()
  }

  private func drainBacklog() {
    if backlog?.drain(into: stream) == true { backlog = nil }
  }

  /// Whether another batch may be read now. If it is memory that is lacking, this joins the line for it.
  @inline(never)
  private func mayReadLargeBatch() -> Bool {
    guard backlog == nil, !isWaitingForMemory else { return false }
    let need: ReplyMemory.Need = lastBatchSize == .large ? .likely : .unknown
    guard !context.memory.hasRoom(for: need) else { return true }
    isWaitingForMemory = true
    context.memory.whenThereIsRoom(for: need) { [self] in
      isWaitingForMemory = false
      // It reads at once, so that its batch is counted before the next in line looks for room.
      subscription.run()
    }
    return false
  }
}

extension ResponseSink: Sink {
  var isWritable: Bool { stream.isWritable && (lastBatchSize == .small || mayReadLargeBatch()) }

  func send(_ batch: Batch) {
    let payload = context.payloads.payload(for: batch, in: format)
    guard payload.count <= ReplyMemory.maxFreeSize, backlog == nil else {
      return enqueue(payload.bytes)
    }
    lastBatchSize = .small
    stream.write(payload)
  }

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
  func streamDidBecomeWritable() {
    drainBacklog()
    subscription.resume()
  }

  func streamIsIdle() {
    send(.heartbeat)
    stream.flush()
  }

  func streamWasInterrupted() {
    backlog.take()?.discard()
    subscription.close()
  }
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
