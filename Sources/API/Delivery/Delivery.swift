import Access
import Broker
import Core
import HTTP
import JSON
import Signals
import Streams
import Subjects

/// Joins a subscription to a response: events go out as bytes, and the socket's state comes back
/// as demand. The two keep it alive, and both let go when either ends.
final class Delivery {
  private let subscription: Subscription
  private let stream: any ResponseStream
  private let frames: FrameCache
  private var expiry: Timer?
  private let format: StreamFormat
  private var isForAdmin = false

  init(
    of subscription: Subscription, to stream: any ResponseStream, format: StreamFormat,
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
        Payload { text in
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
    guard format.framing == .sse else { return stream.abort() }
    stream.write(Payload { $0.appendControlEvent("expired", data: [:]) })
    stream.finish()
  }

  private func describe(_ signal: Signal) -> (name: String, data: JSON.Object) {
    switch signal {
    case .gap(let missed, let subject):
      var data: JSON.Object = ["missed": JSON(orNull: missed)]
      data["subject"] = subject.map { .string($0.description) }
      return ("gap", data)
    case .reset(let reason): return ("reset", ["reason": .string(reason.rawValue)])
    case .warning(let error, let suppressed):
      var data = error.json.object ?? [:]
      if suppressed > 0 { data["suppressed"] = JSON(suppressed) }
      return ("warning", data)
    case .completion(let completion): return ("completion", completion.members)
    }
  }

  private func write(_ name: String, _ members: JSON.Object, from source: StreamName, id: EventID?)
  {
    var data = members
    if format.namesStreams || name == "gap" {
      if let subject = source.subject { data["subject"] = .string(subject.description) }
      if let pipeline = source.pipeline { data["pipeline"] = .string(pipeline.description) }
    }
    stream.write(
      Payload { text in
        if let id { text.appendIDField(id) }
        text.appendControlEvent(name, data: data)
      })
  }

  /// NDJSON has no control events. All it can say is that the stream is not whole, by breaking off.
  private func breakOff() {
    subscription.close()
    stream.abort()
  }
}

extension Delivery: Sink {
  var isWritable: Bool { stream.isWritable }

  func send(_ batch: Batch) { stream.write(frames.chunk(for: batch, in: format)) }

  func send(_ signal: Signal, from source: StreamName, id: EventID?) {
    switch (format.framing, signal) {
    case (.ndjson, .warning): break
    case (.ndjson, .completion(.finished)): stream.finish()
    case (.ndjson, _): breakOff()
    case (.sse, _):
      let (name, data) = describe(isForAdmin ? signal : signal.redacted)
      write(name, data, from: source, id: id)
      if case .completion = signal { stream.finish() }
    }
  }

  func send(end completion: Completion, of source: StreamName, id: EventID) {
    if format.framing == .sse {
      write("end", (isForAdmin ? completion : completion.redacted).members, from: source, id: id)
    } else if completion != .finished {
      breakOff()
    }
  }

  func send(trace event: TimelineEvent, ofStage pointer: String, suppressed: Int) {
    guard format.framing == .sse else { return }
    var data: JSON.Object = ["pointer": .string(pointer), "event": event.json]
    if suppressed > 0 { data["suppressed"] = JSON(suppressed) }
    write("trace", data, from: StreamName(), id: nil)
  }

  func flush() { stream.flush() }
}

extension Delivery: ResponseStreamDelegate {
  func streamDidBecomeWritable() { subscription.resume() }

  func streamIsIdle() {
    // Several popular clients take any blank line for an event.
    stream.write(Payload { $0.append(ascii: format.framing == .sse ? ":\n" : "\n") })
    stream.flush()
  }

  func streamWasInterrupted() { subscription.close() }
}
