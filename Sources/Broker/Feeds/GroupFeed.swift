import Core
import Signals

/// A worker's stream. It takes from its group as much as its subscriber has demand for.
final class GroupFeed: Feed {
  private let name: Name
  private let prefetch: Int
  private let client: GroupClient
  private let wake: () -> Void
  private let worker = GroupRequest.Take.newWorker()
  /// The last take that it has made.
  private var take: GroupTake?
  /// The limit of that take, while it is open.
  private var openLimit: Int?
  private var takesMade = 0
  private var received: [Delivery] = []
  private var completion: Completion?

  init(of name: Name, prefetch: Int, client: GroupClient, wake: @escaping () -> Void) {
    self.name = name
    self.prefetch = prefetch
    self.client = client
    self.wake = wake
  }

  var position: EventID { .delivery }
  var lag: Int? { nil }

  func next(demand: Int) -> FeedEvent? {
    // Without demand it waits for the completion alone.
    if received.isEmpty, completion == nil, openLimit == nil || (openLimit == 0 && demand > 0) {
      ask(for: demand)
    }
    guard received.isEmpty else {
      defer { received = [] }
      return .values(Batch(received.map(Batch.Value.init), from: StreamName()))
    }
    return completion.map { .signal(.completion($0)) }
  }

  func trimWithoutDemand() {}
  func takeUntoldGap() -> FeedEvent? { nil }
  func close() { take.take()?.cancel() }

  private func ask(for demand: Int) {
    take?.supersede()
    takesMade += 1
    let request = GroupRequest.Take(
      worker: worker, limit: min(demand, prefetch), wait: .hours(24), prefetch: prefetch)
    openLimit = request.limit
    take = GroupTake(request, from: name, by: client) { [self, number = takesMade] reply in
      if number == takesMade { openLimit = nil }
      receive(reply)
      wake()
    }
  }

  private func receive(_ reply: GroupReply) {
    switch reply {
    case .deliveries(let deliveries, _): received += deliveries
    case .completion(let ending): completion = ending
    case .refusal(.unknownGroup):
      completion = .failure(StreamError(code: "deleted", message: "The group was deleted."))
    case .refusal(.pushes):
      completion = .failure(
        StreamError(code: "in_use", message: "The group now pushes its values."))
    case .refusal, .count, .status: break
    }
  }
}

extension Batch.Value {
  fileprivate init(_ delivery: Delivery) {
    var bytes: [UInt8] = []
    delivery.write(to: &bytes)
    self.init(bytes: bytes, id: .delivery, time: delivery.time)
  }
}
