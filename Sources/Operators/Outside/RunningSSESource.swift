import Bodies
import Core
import Signals
import Streams

/// A running `sse` source. It reads one event ahead, so that an ending needs no demand.
final class RunningSSESource: Operator {
  private static let defaultDelay = Interval.seconds(1)
  private static let minDelay = Interval.milliseconds(10)
  /// The delay doubles up to this while attempts fail, unless the server asked for more.
  private static let maxDelay = Interval.seconds(30)
  /// How long the body of a bad status is waited for.
  private static let refusalTimeout = Interval.seconds(2)

  private let request: OutboundRequest
  private let reconnects: Bool
  /// Set while it waits to reconnect.
  private let alarm: Alarm
  private var call: (any OutboundCall)?
  /// What the call has delivered and the stage has yet to handle. The call is paused meanwhile.
  private var received = Deque<(event: OutboundEvent, order: EventOrder)>()
  private var receivedFootprint = 0
  private var order: EventOrder
  private var events: RemoteEvents
  /// Whether the current connection has been answered with 200.
  private var isOpen = false
  private var refused: (reply: RefusedReply, deadline: Alarm)?
  private var next: Item?
  private var failedAttempts = 0

  init(
    _ request: OutboundRequest, reconnects: Bool, format: RemoteEvents.Format, in context: Context
  ) {
    self.request = request
    self.reconnects = reconnects
    alarm = Alarm(in: context)
    order = context.order
    events = RemoteEvents(format: format, limits: context.limits)
    if !context.isRestoring { connect(in: context) }
  }

  deinit { call?.cancel() }

  var footprint: Int {
    request.footprint + receivedFootprint + events.footprint + (next?.footprint ?? 0)
  }
  var holdsState: Bool { false }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    _ = alarm.takeFiring()
    if call == nil, !alarm.isSet, received.isEmpty { connect(in: context) }
    if let order = refused?.deadline.takeFiring() { received.append((.end, order)) }
    while next == nil {
      guard events.hasInput || !received.isEmpty else {
        call?.isPaused = false
        return .pending
      }
      try context.yieldIfExhausted()
      if context.mustWaitForMemory() { return .pending }
      do {
        if events.hasInput {
          next = try events.next(paying: context.meter).map {
            Item($0, order: order, time: context.date)
          }
        } else if try !handleNextEvent(in: context) {
          return .finished(order)
        }
      } catch {
        disconnect()
        throw .failed(error, order)
      }
    }
    return demand ? next.take().map(Poll.value) ?? .pending : .pending
  }

  /// Text that has not been parsed is not saved. The restored source asks for it again with
  /// `Last-Event-ID`.
  func transfer(_ archive: Archive, in context: Context) {
    var failure: End?
    if case (.failure(let error), let order)? = received.first {
      failure = End(failure: error, at: order)
    }
    archive.transfer(&failure)
    archive.transfer(&events.parser.lastEventID)
    archive.transfer(&events.parser.retry)
    archive.transfer(&next)
    archive.transfer(&failedAttempts)
    archive.transfer(alarm)
    guard archive.isRestoring, let failure, let error = failure.failure else { return }
    received.append((.failure(error), failure.order))
  }

  private func connect(in context: Context) {
    var request = request
    if !events.parser.lastEventID.isEmpty {
      request.headers.removeAll { $0.name.lowercased() == "last-event-id" }
      request.defaultHeaders.append(("Last-Event-ID", events.parser.lastEventID))
    }
    call = context.call(request) { [weak self] event in
      guard let self else { return }
      call?.isPaused = true
      if case .body(let bytes) = event { receivedFootprint += bytes.count }
      received.append((event, context.wakeForExternalEvent()))
    }
  }

  /// Handles the oldest of `received`. Returns `false` if the stream has finished.
  private func handleNextEvent(in context: Context) throws(StreamError) -> Bool {
    guard let (event, order) = received.popFirst() else { return true }
    self.order = order
    if case .body(let bytes) = event { receivedFootprint -= bytes.count }
    switch event {
    case .head(200, let headers):
      try events.begin(ReplyHead(status: 200, headers: headers))
      isOpen = true
      failedAttempts = 0
    case .head(204, _): return false
    case .head(let status, let headers):
      let reply = RefusedReply(status: status, headers: headers, at: context.date)
      refused = (reply, Alarm(in: context))
      refused?.deadline.set(after: Self.refusalTimeout)
    case _ where refused != nil: refused?.reply.receive(event)
    case .body(let bytes): events.append(bytes)
    case .end:
      guard reconnects else { return false }
      reconnectLater(atLeast: .zero)
    case .interruption(let error): try reconnect(after: error, in: context)
    case .failure(let error): throw error
    }
    guard let reply = refused?.reply, reply.isComplete else { return true }
    guard reply.isTemporary else { throw reply.error }
    try reconnect(after: reply.error, in: context)
    return true
  }

  private func reconnect(after error: StreamError, in context: Context) throws(StreamError) {
    guard reconnects else { throw error }
    if !isOpen { context.report(.warning(error)) }
    reconnectLater(atLeast: error.retryAfter)
  }

  private func reconnectLater(atLeast requested: Interval) {
    disconnect()
    let delay = max(events.parser.retry ?? Self.defaultDelay, Self.minDelay)
    let backoff = min(delay * (1 << min(failedAttempts, 16)), max(delay, Self.maxDelay))
    alarm.set(after: max(backoff, requested))
    failedAttempts += 1
  }

  private func disconnect() {
    call.take()?.cancel()
    received = Deque()
    receivedFootprint = 0
    isOpen = false
    refused = nil
    events.end()
  }
}
