package import Core

/// One client's take, which goes on for all of its wait even if its group moves or is on another node.
package final class GroupTake {
  /// A question to another node must be answered well before that counts as silent.
  private static let longestRemoteWait = Interval.seconds(1)
  private static let retryDelay = Interval.milliseconds(250)

  private let name: Name
  private let client: GroupClient
  private let deadline: Instant
  private var take: GroupRequest.Take
  private var completion: GroupClient.Completion?
  private var isCancelled = false

  /// The completion is called once, and perhaps before this returns.
  package init(
    _ take: GroupRequest.Take, from name: Name, by client: GroupClient,
    then completion: @escaping GroupClient.Completion
  ) {
    self.take = take
    self.name = name
    self.client = client
    self.completion = completion
    deadline = client.context.loop.now + take.wait
    ask()
  }

  /// Ends the wait, and tells the group that the worker has gone.
  package func cancel() {
    guard !isCancelled else { return }
    isCancelled = true
    client.send(.leave(worker: take.worker), to: name) { _ in }
  }

  /// Asks no more, for a worker that is about to make another take.
  func supersede() { isCancelled = true }

  private var remainingWait: Interval {
    isCancelled ? .zero : max(.zero, deadline - client.context.loop.now)
  }

  private func ask() {
    guard !isCancelled else { return completion.take()?(.deliveries([])) ?? () }
    let isHere = client.context.broker.groups[name]?.group != nil
    take.wait = isHere ? remainingWait : min(remainingWait, Self.longestRemoteWait)
    client.send(.take(take), to: name) { [self] reply in
      switch reply {
      case .deliveries(let deliveries, _) where deliveries.isEmpty && remainingWait > .zero: ask()
      case .refusal(.unavailable) where remainingWait > Self.retryDelay:
        Timer(on: client.context.loop, action: ask).set(after: Self.retryDelay)
      default: completion.take()?(reply)
      }
    }
  }
}
