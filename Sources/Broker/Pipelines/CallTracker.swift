import Core
import Streams

/// Passes a run's requests on, and knows which of them are still in flight.
final class CallTracker: Outbound {
  private final class Call: OutboundCall {
    var next: (any OutboundCall)?
    private let didEnd: () -> Void

    init(didEnd: @escaping () -> Void) { self.didEnd = didEnd }

    var isPaused: Bool {
      get { next?.isPaused ?? false }
      set { next?.isPaused = newValue }
    }

    func cancel() {
      didEnd()
      next?.cancel()
    }
  }

  private let next: any Outbound
  private let loop: Loop
  /// When each call in flight began, by its number.
  private var starts: [Int: Instant] = [:]
  private var lastNumber = 0

  init(before next: any Outbound, on loop: Loop) {
    self.next = next
    self.loop = loop
  }

  var status: RunStatus.Calls {
    RunStatus.Calls(count: starts.count, longest: starts.values.min().map { loop.now - $0 })
  }

  func allows(_ url: String) -> Bool { next.allows(url) }

  func send(
    _ request: OutboundRequest, handler: @escaping (OutboundEvent) -> Void
  ) -> any OutboundCall {
    lastNumber += 1
    starts[lastNumber] = loop.now
    let didEnd: () -> Void = { [self, number = lastNumber] in starts[number] = nil }
    let call = Call(didEnd: didEnd)
    call.next = next.send(request) { event in
      switch event {
      case .head, .body: break
      case .end, .interruption, .failure: didEnd()
      }
      handler(event)
    }
    return call
  }
}
