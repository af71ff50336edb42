/// The way into a loop from any thread. Messages run on the loop, in the order they were posted.
package final class Mailbox: Sendable {
  package typealias Message = @Sendable () -> Void

  private struct State {
    var messages: [Message] = []
    var isAsleep = false
  }

  private let state = Locked(State())
  private let wake: @Sendable () -> Void

  /// `wake` interrupts the loop's wait. It is called only while the loop sleeps.
  package init(wake: @escaping @Sendable () -> Void = {}) { self.wake = wake }

  package func post(_ message: @escaping Message) {
    let wasAsleep = state.withLock { state in
      state.messages.append(message)
      defer { state.isAsleep = false }
      return state.isAsleep
    }
    if wasAsleep { wake() }
  }

  /// Announces that the loop is about to wait. Returns `false`, and it must not, if there is mail.
  package func fallAsleep() -> Bool {
    state.withLock { state in
      state.isAsleep = state.messages.isEmpty
      return state.isAsleep
    }
  }

  /// Announces that the wait is over, so that the loop's own mail does not ring for it.
  package func wakeUp() { state.withLock { $0.isAsleep = false } }

  /// Runs the messages posted so far. Only the loop's thread may call it.
  package func deliver() {
    let messages = state.withLock { state in
      state.isAsleep = false
      defer { state.messages = [] }
      return state.messages
    }
    for message in messages { message() }
  }
}
