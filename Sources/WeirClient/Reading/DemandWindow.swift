import Foundation

/// Asks the server for values as a consumer takes them.
///
/// The values that have been asked for and not yet taken are never more than the window's size, nor
/// more than the consumer wants. Any thread may use it.
final class DemandWindow: Sendable {
  private struct Connection {
    let subscription: String
    let close: @Sendable () -> Void
    /// The task that is posting demand. There is one at a time.
    var sender: Task<Void, Never>?
  }

  private struct State {
    let size: Int
    /// How many more values the consumer will take. `Int.max` is unlimited.
    var wanted: Int
    /// Values that this connection has been asked for, and that the consumer has not taken.
    var asked = 0
    var connection: Connection?

    /// What to ask for now. It waits for half of the window, unless the consumer wants no more.
    var due: Int {
      let room = min(wanted, size) - asked
      return wanted <= size || room >= size - size / 2 ? room : 0
    }
  }

  private let weir: Weir
  private let state: Locked<State>

  init(size: Int, wanted: Int, weir: Weir) {
    self.weir = weir
    state = Locked(State(size: max(size, 1), wanted: wanted))
  }

  /// The demand with which a new connection opens. That of the last one has gone with it.
  func initialDemand() -> Int {
    state.withLock { state in
      state.asked = min(state.wanted, state.size)
      return state.asked
    }
  }

  func connect(to subscription: String, close: @escaping @Sendable () -> Void) {
    update { $0.connection = Connection(subscription: subscription, close: close) }
  }

  func disconnect() {
    let sender = state.withLock { state in
      defer { state.connection = nil }
      return state.connection?.sender
    }
    sender?.cancel()
  }

  func want(_ count: Int) {
    update { $0.wanted += min(count, .max - $0.wanted) }
  }

  func didTakeValue() {
    update { state in
      state.asked -= 1
      if state.wanted < .max { state.wanted -= 1 }
    }
  }

  /// Changes the state, and asks for whatever is due then.
  private func update(_ change: (inout State) -> Void) {
    state.withLock { state in
      change(&state)
      let count = state.due
      guard count > 0, let connection = state.connection, connection.sender == nil else { return }
      state.asked += count
      state.connection?.sender = Task { await ask(for: count, on: connection) }
    }
  }

  private func ask(for count: Int, on connection: Connection) async {
    do {
      try await post(count, to: connection.subscription)
      update {
        if $0.connection?.subscription == connection.subscription { $0.connection?.sender = nil }
      }
    } catch {
      // The demand may or may not have been added, so only a new connection has a known count. The
      // request also fails when the stream has just completed, and the pause lets that end arrive.
      try? await Task.sleep(for: .seconds(1))
      connection.close()
    }
  }

  private func post(_ count: Int, to subscription: String) async throws {
    var request = try Request(.post, "subscriptions", subscription, "demand")
    request.body = Data(String(count).utf8)
    // Adding demand is not idempotent. A timeout of zero retries only a 429, which adds none.
    _ = try await weir.send(request, within: .zero)
  }
}
