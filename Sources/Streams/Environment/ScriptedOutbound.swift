package import Core
package import Signals

/// Answers requests with canned replies, on the loop's clock. Nothing leaves the process.
package final class ScriptedOutbound: Outbound {
  /// The scripted answer to one call.
  package struct Reply: Sendable {
    let delay: Interval
    let events: [OutboundEvent]

    package init(after delay: Interval, status: Int, body: [UInt8]) {
      self.delay = delay
      events = [.head(status: status, headers: []), .body(body), .end]
    }

    package init(after delay: Interval, failure: StreamError) {
      self.delay = delay
      events = [.failure(failure)]
    }
  }

  private final class Call: OutboundCall {
    var isPaused = false
    var timer: Timer?

    func cancel() { timer.take()?.cancel() }
  }

  private let loop: Loop
  private let replies: [String: [Reply]]
  private var callCounts: [String: Int] = [:]

  /// `replies` has, for each URL, the answers to successive calls. The last one repeats.
  package init(on loop: Loop, replies: [String: [Reply]] = [:]) {
    self.loop = loop
    self.replies = replies
  }

  package func allows(_ url: String) -> Bool { true }

  package func send(
    _ request: OutboundRequest, handler: @escaping (OutboundEvent) -> Void
  ) -> any OutboundCall {
    let call = Call()
    let reply = nextReply(to: request)
    call.timer = Timer(on: loop) {
      for event in reply.events where call.timer != nil { handler(event) }
      call.timer = nil
    }
    call.timer?.set(after: reply.delay)
    return call
  }

  private func nextReply(to request: OutboundRequest) -> Reply {
    guard !request.isStream, let script = replies[request.url], !script.isEmpty else {
      let message = "The simulation has no canned reply for \(request.url.quoted)."
      return Reply(after: .zero, failure: StreamError(code: "network", message: message))
    }
    let count = callCounts[request.url, default: 0]
    callCounts[request.url] = count + 1
    return script[min(count, script.count - 1)]
  }
}
