import Core

/// Reads a stream in order through a consumer of its own, until that fails in any way.
///
/// It acknowledges nothing and repairs nothing. Its owner begins again from where it had come to.
final class StreamReader {
  struct Entry {
    let sequence: UInt64
    let time: Timestamp
    let body: [UInt8]
  }

  private static let silenceTimeout = Interval.milliseconds(2500)

  /// The stream is known to have come this far, so a consumer that is idle before it is stuck.
  var knownEnd: UInt64 = 0

  private let connection: Connection
  private var next: UInt64
  private var search: ConsumerSearch?
  private var listener: Listener?
  private var watchdog: Timer?
  private var handlers: (receive: (Entry, Copy) -> Void, fail: (NATSError) -> Void)?

  init(
    of stream: Stream, from first: UInt64, avoiding servers: Set<String>, on connection: Connection,
    receive: @escaping (Entry, Copy) -> Void, fail: @escaping (NATSError) -> Void
  ) {
    self.connection = connection
    next = first
    handlers = (receive, fail)
    watchdog = Timer(on: connection.loop) { [self] in
      self.fail(NATSError(description: "JetStream has stopped delivering"))
    }
    watchdog?.set(after: Self.silenceTimeout)
    search = ConsumerSearch(in: stream, from: first, avoiding: servers, on: connection) {
      [self] result in
      do throws(NATSError) {
        let (inbox, copy) = try result.get()
        knownEnd = max(knownEnd, copy.end)
        listener = connection.listen(to: inbox) { [self] in handle($0, from: copy) }
        watchdog?.set(after: Self.silenceTimeout)
      } catch {
        self.fail(error)
      }
    }
  }

  func close() {
    handlers = nil
    search.take()?.cancel()
    watchdog.take()?.cancel()
    listener.take()?.close()
  }

  private func handle(_ message: Message, from copy: Copy) {
    guard message.status == nil else {
      // Answering only now, after all that came before it, is what paces the server.
      if let control = message.reply ?? message.stalledAt { connection.publish([], to: control) }
      if next > knownEnd { watchdog?.set(after: Self.silenceTimeout) }
      return
    }
    // $JS.ACK.stream.consumer.deliveries.sequence.count.nanoseconds.pending, or with two more after ACK.
    let tokens = (message.reply ?? "").utf8.split(separator: UInt8(ascii: "."))
    let numbers = tokens.dropFirst(tokens.count > 9 ? 7 : 5).prefix(3).compactMap {
      Int(digits: $0)
    }
    guard numbers.count == 3, numbers[0] <= next else {
      return fail(NATSError(description: "a message from JetStream was lost"))
    }
    watchdog?.set(after: Self.silenceTimeout)
    // A copy that lags starts a consumer early.
    guard numbers[0] == next else { return }
    next += 1
    handlers?.receive(
      Entry(
        sequence: UInt64(numbers[0]), time: Timestamp(microseconds: numbers[2] / 1000),
        body: message.body), copy)
  }

  private func fail(_ error: NATSError) {
    let fail = handlers?.fail
    close()
    fail?(error)
  }
}
