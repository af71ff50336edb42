import Access
import Broker
import Core
import HTTP
import JSON
import Streams
import Subjects

/// Joins a subscription to a response: events go out as bytes, and the socket's state comes back
/// as demand. The two keep it alive, and both let go when either ends.
final class Delivery {
  private let subscription: Subscription
  private let stream: ResponseStream
  private let frames: FrameCache
  private var expiry: Timer?
  private let format: StreamFormat
  private var isForAdmin = false

  init(
    of subscription: Subscription, to stream: ResponseStream, format: StreamFormat,
    frames: FrameCache
  ) {
    self.subscription = subscription
    self.stream = stream
    self.format = format
    self.frames = frames
  }

  deinit { expiry?.cancel() }

  /// `id` is what the client resumes from. It stays in force until the client has been told more.
  func start(resuming id: String?, for grant: Grant, on loop: Loop) {
    isForAdmin = grant.isAdmin
    // Even an unused weak reference would cost memory, and slow every other.
    if grant.expiry != nil { expiry = grant.onExpiry(on: loop) { [weak self] in self?.expire() } }
    stream.delegate = self
    if format.framing == .sse {
      let status = subscription.status
      stream.write(
        Chunk { text in
          text.appendRetryField()
          if let id {
            text += "id: \(id)".utf8.filter { $0 >= 32 } + [UInt8(ascii: "\n")]
          } else {
            text.appendIDField(subscription.position)
          }
          text.appendControlEvent(
            "subscription",
            data: ["id": .string(status.id.description), "demand": status.demand.json])
        })
    }
    subscription.start(to: self)
  }

  private func expire() {
    subscription.close()
    guard format.framing == .sse else { return stream.cutOff() }
    stream.write(Chunk { $0.appendControlEvent("expired", data: [:]) })
    stream.finish()
  }

  private func describe(_ event: ControlEvent, from stream: StreamName) -> (
    name: String, data: JSON.Object
  ) {
    var (name, data): (String, JSON.Object) =
      switch event {
      case .gap(let missed): ("gap", ["missed": JSON(orNull: missed)])
      case .reset(let reason): ("reset", ["reason": .string(reason.rawValue)])
      case .warning(let error, _): ("warning", error.json.object ?? [:])
      case .end(let completion): ("end", completion.members)
      case .completion(let completion): ("completion", completion.members)
      case .trace(let pointer, let event, _):
        ("trace", ["pointer": .string(pointer), "event": event.json])
      }
    switch event {
    case .warning(_, let suppressed), .trace(_, _, let suppressed):
      if suppressed > 0 { data["suppressed"] = JSON(suppressed) }
    default: break
    }
    if format.namesStreams || name == "gap" {
      if let subject = stream.subject { data["subject"] = .string(subject.description) }
      if let pipeline = stream.pipeline { data["pipeline"] = .string(pipeline.description) }
    }
    return (name, data)
  }

  /// NDJSON has no control events. All it can say is that the stream is not whole, by breaking off.
  private func sendAsNDJSON(_ event: ControlEvent) {
    switch event {
    case .warning, .trace, .end(.finished):
      break
    case .completion(.finished):
      stream.finish()
    case .gap, .reset, .end(.failure), .completion(.failure):
      subscription.close()
      stream.cutOff()
    }
  }
}

extension Delivery: Sink {
  var isWritable: Bool { stream.isWritable }

  func send(_ batch: Batch) { stream.write(frames.chunk(for: batch, in: format)) }

  func send(_ event: ControlEvent, from source: StreamName, id: EventID?) {
    guard format.framing == .sse else { return sendAsNDJSON(event) }
    let (name, data) = describe(isForAdmin ? event : event.redacted, from: source)
    stream.write(
      Chunk { text in
        if let id { text.appendIDField(id) }
        text.appendControlEvent(name, data: data)
      })
    if case .completion = event { stream.finish() }
  }

  func flush() { stream.flush() }
}

extension Delivery: ResponseStreamDelegate {
  func streamDidDrain() { subscription.resume() }

  func streamIsIdle() {
    // Several popular clients take any blank line for an event.
    stream.write(Chunk { $0.append(ascii: format.framing == .sse ? ":\n" : "\n") })
    stream.flush()
  }

  func streamWasInterrupted() { subscription.close() }
}
