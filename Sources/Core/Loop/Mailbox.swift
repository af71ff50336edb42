/// The queue by which any thread sends work to a `Loop`.
///
/// Any thread may `post`. Only the loop's own thread may call the other methods, and messages run
/// there, once each, in the order they were posted. A wake-up is never lost: a message either keeps
/// the loop from falling asleep, or wakes it.
package final class Mailbox: Sendable {
  package typealias Message = @Sendable () -> Void

  private struct State {
    var messages: [Message] = []
    var isAsleep = false
  }

  private let state = Locked(State())
  private let wake: @Sendable () -> Void

  /// `wake` interrupts the loop's wait. It is called on the posting thread, and only if the loop is
  /// asleep, so a busy loop costs its senders no system call.
  package init(wake: @escaping @Sendable () -> Void = {}) { self.wake = wake }

  /// Has the loop run `message` later.
  package func post(_ message: @escaping Message) {
    let wasAsleep = state.withLock { state in
      state.messages.append(message)
      defer { state.isAsleep = false }
      return state.isAsleep
    }
    if wasAsleep { wake() }
  }

  /// Announces that the loop is about to wait. Returns `false` if messages are queued, and then the
  /// loop must not wait.
  package func fallAsleep() -> Bool {
    state.withLock { state in
      state.isAsleep = state.messages.isEmpty
      return state.isAsleep
    }
  }

  /// Announces that the wait is over, so that further posts do not call `wake` needlessly.
  package func wakeUp() { state.withLock { $0.isAsleep = false } }

  /// Runs the messages posted so far. Any that they post wait for the next call.
  package func deliver() {
    let messages = state.withLock { state in
      state.isAsleep = false
      defer { state.messages = [] }
      return state.messages
    }
    for message in messages { message() }
  }
}
