import Core
import Signals
import Streams

/// A running `http` source. It makes its request at once, and its one value waits for demand.
final class RunningHTTPSource: Operator {
  private let request: OutboundRequest
  private let timeout: Interval
  private let expectation: Expectation?
  private let alarm: Alarm
  private var call: (any OutboundCall)?
  private var reply: Reply?
  private var item: Item?
  private var end: End?

  init(
    _ request: OutboundRequest, within timeout: Interval, expecting expectation: Expectation?,
    in context: Context
  ) {
    self.request = request
    self.timeout = timeout
    self.expectation = expectation
    alarm = Alarm(in: context)
    alarm.onFiring = { [weak self] order in
      let error = StreamError(code: "network", message: "No reply came within \(timeout).")
      self?.disconnect(with: End(failure: self?.reply?.refusal ?? error, at: order))
    }
    if !context.isRestoring { start(in: context) }
  }

  deinit { call?.cancel() }

  var footprint: Int { request.footprint + (reply?.footprint ?? 0) + (item?.footprint ?? 0) }

  var holdsState: Bool { false }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    if call == nil, end == nil { start(in: context) }
    if demand, let item = item.take() { return .value(item) }
    guard let end, item == nil else { return .pending }
    // If the run stalls on the failure, its next poll calls again.
    if end.failure != nil { self.end = nil }
    return try end.poll()
  }

  /// A request in flight is not saved. The restored source makes it again, with a fresh timeout.
  func transfer(_ archive: Archive, in context: Context) {
    archive.transfer(&item)
    archive.transfer(&end)
  }

  private func start(in context: Context) {
    reply = Reply(expecting: expectation, limits: context.limits)
    call = context.call(request) { [weak self] in self?.receive($0, in: context) }
    alarm.set(after: timeout)
  }

  private func receive(_ event: OutboundEvent, in context: Context) {
    do {
      // Wake the stage although there is no value yet, because its memory is counted only in a
      // poll.
      guard let payload = try reply?.receive(event, at: context.date) else { return context.wake() }
      context.meter.spend(bytes: payload.size)
      let order = context.wakeForExternalEvent()
      item = Item(payload, order: order, time: context.date)
      disconnect(with: End(at: order))
    } catch {
      disconnect(with: End(failure: error, at: context.wakeForExternalEvent()))
    }
  }

  private func disconnect(with end: End) {
    self.end = end
    call.take()?.cancel()
    alarm.cancel()
    reply = nil
  }
}
