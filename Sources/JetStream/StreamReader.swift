import Core
import JSON

/// Reads a stream in order through a consumer of its own, until that fails in any way.
///
/// It acknowledges nothing and repairs nothing. Its owner begins again from where it had come to.
final class StreamReader {
  struct Entry {
    let sequence: UInt64
    let time: Timestamp
    let body: [UInt8]
  }

  private static let heartbeat = Interval.milliseconds(500)
  private static let patience = Interval.milliseconds(2500)

  /// The stream is known to have come this far, so a consumer that is idle before it is stuck.
  var knownEnd: UInt64 = 0

  private let connection: Connection
  private var next: UInt64
  private var listener: Listener?
  private var watchdog: Timer?
  private var handlers: (receive: (Entry) -> Void, fail: (NATSError) -> Void)?

  init(
    of stream: Stream, from first: UInt64, on connection: Connection,
    receive: @escaping (Entry) -> Void, fail: @escaping (NATSError) -> Void
  ) {
    (self.connection, next, handlers) = (connection, first, (receive, fail))
    let inbox = connection.newInbox(for: "read")
    listener = connection.listen(to: inbox) { [self] in handle($0) }
    watchdog = Timer(on: connection.loop) { [self] in
      self.fail(NATSError(description: "JetStream has stopped delivering"))
    }
    watchdog?.set(after: Self.patience)
    let configuration: JSON = [
      "deliver_subject": .string(inbox), "deliver_policy": "by_start_sequence",
      "opt_start_seq": JSON(Int(first)),
      "ack_policy": "none", "max_deliver": 1, "flow_control": true,
      "idle_heartbeat": JSON(Self.heartbeat.nanoseconds),
      "mem_storage": true, "num_replicas": 1,
    ]
    connection.call(
      "CONSUMER.CREATE.\(stream.name)",
      with: ["stream_name": .string(stream.name), "config": configuration]
    ) { [self] in
      // A reply that is lost does no harm if messages come.
      if case .failure(let error) = $0, error.code != 0 { self.fail(error) }
    }
  }

  /// The server removes a consumer that nobody listens to.
  func close() {
    handlers = nil
    watchdog.take()?.cancel()
    listener.take()?.close()
  }

  private func handle(_ message: Message) {
    guard message.status == nil else {
      // Answering only now, after all that came before it, is what paces the server.
      if let control = message.reply ?? message.stalledAt { connection.publish([], to: control) }
      if next > knownEnd { watchdog?.set(after: Self.patience) }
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
    watchdog?.set(after: Self.patience)
    // A copy that lags starts a consumer early.
    guard numbers[0] == next else { return }
    next += 1
    handlers?.receive(
      Entry(
        sequence: UInt64(numbers[0]), time: Timestamp(microseconds: numbers[2] / 1000),
        body: message.body))
  }

  private func fail(_ error: NATSError) {
    let fail = handlers?.fail
    close()
    fail?(error)
  }
}
