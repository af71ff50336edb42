import Core
import Streams

/// A running `http` source. It calls at once, and its one value waits for demand.
final class Fetching: Operator {
  private let requestFootprint: Int
  private let timeout: Interval
  private let alarm: Alarm
  private var call: (any OutboundCall)?
  private var reply: Reply?
  private var item: Item?
  private var failure: StreamError?
  /// Set once the reply has ended, well or not.
  private var end: Age?

  init(
    _ request: OutboundRequest, within timeout: Interval, expecting expectation: Reply.Expectation?,
    in context: Context
  ) {
    self.timeout = timeout
    requestFootprint = request.footprint
    alarm = Alarm(in: context)
    reply = Reply(expecting: expectation, limits: context.limits)
    call = context.call(request) { [weak self] in self?.receive($0, in: context) }
    alarm.set(after: timeout)
  }

  deinit { call?.cancel() }

  var footprint: Int { reply.map { requestFootprint + $0.footprint } ?? item?.footprint ?? 0 }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    if let age = alarm.takeFiring() {
      throw .failed(StreamError(code: "network", message: "No reply came within \(timeout)."), age)
    }
    guard let end else { return .pending }
    if let failure { throw .failed(failure, end) }
    if demand, let item = item.take() { return .value(item) }
    return item == nil ? .finished(end) : .pending
  }

  private func receive(_ event: OutboundEvent, in context: Context) {
    do {
      // Being polled is how the run learns that the reply has grown.
      guard let payload = try reply?.receive(event) else { return context.wake() }
      context.meter.spend(bytes: payload.size)
      item = Item(payload, age: hangUp(in: context))
    } catch {
      failure = error
      hangUp(in: context)
    }
  }

  @discardableResult
  private func hangUp(in context: Context) -> Age {
    call.take()?.cancel()
    alarm.cancel()
    reply = nil
    let age = context.wakeForNews()
    end = age
    return age
  }
}
