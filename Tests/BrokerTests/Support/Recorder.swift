import Broker
import Core
import JSON
import Streams
import Subjects

/// A connection that keeps what it is sent.
final class Recorder: Sink {
  enum Content {
    case value(JSON)
    case control(ControlEvent)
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
    subscription = try port.subscribe(request)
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

  func send(_ event: ControlEvent, from stream: StreamName, id: EventID?) {
    add(Event(content: .control(event), stream: stream, id: id?.text))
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
    case .control(.gap(let missed)): "gap(\(name),\(missed?.description ?? "?"))"
    case .control(.reset(let reason)): "reset(\(name),\(reason.rawValue))"
    case .control(.warning(let error, _)): "warning(\(error.code))"
    case .control(.end(let completion)): "end(\(name),\(outcome(completion)))"
    case .control(.trace(let pointer, let event, let suppressed)):
      "trace(\(pointer),\(event.json["value"] ?? "-"),\(suppressed))"
    case .control(.completion(let completion)): outcome(completion)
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
