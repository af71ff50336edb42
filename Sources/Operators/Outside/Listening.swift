import Core
import JSON
import Streams

/// A running `sse` source. It reads one event ahead, so that an ending needs no demand.
final class Listening: Operator {
  private static let defaultDelay = Interval.seconds(1)
  private static let minDelay = Interval.milliseconds(10)
  /// The delay doubles up to this while attempts fail, unless the server asked for more.
  private static let maxDelay = Interval.seconds(30)
  private static let stepsPerEvent = 16

  private let request: OutboundRequest
  private let alarm: Alarm
  private var call: (any OutboundCall)?
  /// What has come and is yet to be looked at. The call is paused while there is any.
  private var news = Deque<(event: OutboundEvent, age: Age)>()
  private var newsFootprint = 0
  private var unparsed = ArraySlice<UInt8>()
  private var age: Age
  private var parser: EventStreamParser
  private var next: Item?
  private var failedAttempts = 0

  init(_ request: OutboundRequest, in context: Context) {
    self.request = request
    alarm = Alarm(in: context)
    age = context.age
    parser = EventStreamParser(limits: context.limits)
    if !context.isRestoring { connect(in: context) }
  }

  deinit { call?.cancel() }

  var footprint: Int {
    request.footprint + newsFootprint + unparsed.count + parser.footprint + (next?.footprint ?? 0)
  }

  var holdsState: Bool { false }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    _ = alarm.takeFiring()
    if call == nil, !alarm.isSet, news.isEmpty { connect(in: context) }
    while next == nil {
      guard !unparsed.isEmpty || !news.isEmpty else {
        call?.isPaused = false
        return .pending
      }
      try context.yieldIfExhausted()
      try context.stallIfShortOfMemory()
      do {
        if !unparsed.isEmpty {
          try parseEvent(in: context)
        } else if try !takeNews() {
          return .finished(age)
        }
      } catch {
        hangUp()
        throw .failed(error, age)
      }
    }
    return demand ? next.take().map(Poll.value) ?? .pending : .pending
  }

  /// What was not yet parsed is asked for again, by the id of the last event that was.
  func transfer(_ archive: Archive, in context: Context) {
    var failure: End?
    if case (.failure(let error), let age)? = news.first { failure = End(failure: error, at: age) }
    archive.transfer(&failure)
    archive.transfer(&parser.lastEventID)
    archive.transfer(&parser.retry)
    archive.transfer(&next)
    archive.transfer(&failedAttempts)
    archive.transfer(alarm)
    guard archive.isRestoring, let failure, let error = failure.failure else { return }
    news.append((.failure(error), failure.age))
  }

  private func connect(in context: Context) {
    var request = request
    if !parser.lastEventID.isEmpty {
      request.headers.removeAll { $0.name.lowercased() == "last-event-id" }
      request.defaultHeaders.append(("Last-Event-ID", parser.lastEventID))
    }
    call = context.call(request) { [weak self] event in
      guard let self else { return }
      call?.isPaused = true
      if case .body(let bytes) = event { newsFootprint += bytes.count }
      news.append((event, context.wakeForNews()))
    }
  }

  /// Returns `false` if the server says that there will be no more.
  private func takeNews() throws(StreamError) -> Bool {
    guard let (event, age) = news.popFirst() else { return true }
    self.age = age
    switch event {
    case .head(200, _): failedAttempts = 0
    case .head(204, _): return false
    case .head(429, _), .head(500..<600, _), .end, .interruption: reconnectLater()
    case .head(let status, _): throw .status(status)
    case .failure(let error): throw error
    case .body(let bytes):
      newsFootprint -= bytes.count
      unparsed = bytes[...]
    }
    return true
  }

  private func hangUp() {
    call.take()?.cancel()
    news = Deque()
    newsFootprint = 0
    unparsed = []
    parser.restart()
  }

  private func reconnectLater() {
    hangUp()
    let delay = max(parser.retry ?? Self.defaultDelay, Self.minDelay)
    alarm.set(after: min(delay * (1 << min(failedAttempts, 16)), max(delay, Self.maxDelay)))
    failedAttempts += 1
  }

  private func parseEvent(in context: Context) throws(StreamError) {
    let before = unparsed.count
    let event = try parser.next(from: &unparsed)
    context.meter.spend(steps: Self.stepsPerEvent)
    context.meter.spend(bytes: before - unparsed.count)
    guard let event, !event.type.starts(with: "weir-".utf8) else { return }
    next = Item(try event.payload(within: context.limits), age: age)
  }
}

extension EventStreamParser.Event {
  fileprivate func payload(within limits: Limits) throws(StreamError) -> Payload {
    if let json = try? Minifier.single(data[...], maxDepth: limits.jsonDepth) {
      return Payload(minified: json)
    }
    guard let text = Payload(.string(String(utf8: data)), within: limits) else {
      throw .tooLarge("An event", for: limits)
    }
    return text
  }
}
