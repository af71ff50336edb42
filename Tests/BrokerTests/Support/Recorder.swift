import Broker
import Core
import JSON
import Signals
import Streams
import Subjects

/// A connection that keeps what it is sent.
final class Recorder: Sink {
  enum Content {
    case value(JSON)
    case signal(Signal)
    case end(Completion)
    case trace(String, TimelineEvent, suppressed: Int)
  }

  struct Event {
    let content: Content
    let stream: StreamName
    /// As the client sees it, so that resuming goes through the text.
    let id: String?
  }

  let subscription: Subscription
  let firstID: String
  var events: [Event] = []
  /// Called for each event as it is sent.
  var onEvent: (Event) -> Void = { _ in }
  var isWritable = true {
    didSet { if isWritable { subscription.resume() } }
  }

  private var taken = 0

  init(
    _ request: SubscriptionRequest, on port: BrokerPort,
    onEvent: @escaping (Event) -> Void = { _ in }
  ) throws {
    subscription = try port.subscriptions.subscribe(request)
    firstID = subscription.position.text
    self.onEvent = onEvent
    subscription.start(to: self)
  }

  var lastID: String { events.compactMap(\.id).last ?? firstID }

  /// The events since the last call, in words such as `a=1`, `gap(a,2)` and `finished`.
  func take() -> [String] {
    defer { taken = events.count }
    return events[taken...].map(\.summary)
  }

  func send(_ batch: Batch) {
    for value in batch.values {
      add(
        Event(content: .value(JSON(minified: value.bytes)), stream: batch.stream, id: value.id.text)
      )
    }
  }

  func send(_ signal: Signal, from stream: StreamName, id: EventID?) {
    var stream = stream
    if case .gap(_, let subject?) = signal { stream.subject = subject }
    add(Event(content: .signal(signal), stream: stream, id: id?.text))
  }

  func send(end completion: Completion, of stream: StreamName, id: EventID) {
    add(Event(content: .end(completion), stream: stream, id: id.text))
  }

  func send(trace event: TimelineEvent, ofStage pointer: String, suppressed: Int) {
    add(
      Event(content: .trace(pointer, event, suppressed: suppressed), stream: StreamName(), id: nil))
  }

  func flush() {}

  private func add(_ event: Event) {
    events.append(event)
    onEvent(event)
  }
}

extension Recorder.Event {
  var summary: String {
    let name = (stream.pipeline ?? stream.subject)?.description ?? ""
    func outcome(_ completion: Completion) -> String {
      if case .failure(let error) = completion { error.code } else { "finished" }
    }
    return switch content {
    case .value(let value): "\(name)=\(value)"
    case .signal(.gap(let missed, _)): "gap(\(name),\(missed?.description ?? "?"))"
    case .signal(.reset(let reason)): "reset(\(name),\(reason.rawValue))"
    case .signal(.warning(let error, _)): "warning(\(error.code))"
    case .end(let completion): "end(\(name),\(outcome(completion)))"
    case .trace(let pointer, let event, let suppressed):
      "trace(\(pointer),\(event.json["value"] ?? "-"),\(suppressed))"
    case .signal(.completion(let completion)): outcome(completion)
    }
  }
}

extension EventID {
  var text: String {
    var text: [UInt8] = []
    write(to: &text)
    return String(utf8: text)
  }
}
