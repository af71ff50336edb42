import Core
import JSON

/// Makes consumers until one is on the stream's leader, since JetStream picks a copy at random.
///
/// Another copy cannot be trusted. A leader that has been replaced can take what it had only
/// proposed for what the others have agreed, and then has other messages under the same numbers.
final class ConsumerSearch {
  private static let heartbeat = Interval.milliseconds(500)
  /// No reply comes for a consumer that is put on a server that hangs.
  private static let delayAfterSilence = Interval.milliseconds(250)
  private static let delayAfterMiss = Interval.milliseconds(10)

  private let stream: Stream
  private let first: UInt64
  private let connection: Connection
  private var retry: Timer?
  private var completion: ((Result<String, NATSError>) -> Void)?

  /// Gives the consumer's inbox, to which nothing is sent until someone listens.
  init(
    in stream: Stream, from first: UInt64, on connection: Connection,
    then completion: @escaping (Result<String, NATSError>) -> Void
  ) {
    (self.stream, self.first, self.connection) = (stream, first, connection)
    self.completion = completion
    retry = Timer(on: connection.loop) { [self] in makeConsumer() }
    makeConsumer()
  }

  /// The server removes a consumer that nobody listens to.
  func cancel() {
    completion = nil
    retry.take()?.cancel()
  }

  private func makeConsumer() {
    retry?.set(after: Self.delayAfterSilence)
    let inbox = connection.newInbox(for: "read")
    let configuration: JSON = [
      "deliver_subject": .string(inbox), "deliver_policy": "by_start_sequence",
      "opt_start_seq": JSON(Int(first)),
      "ack_policy": "none", "max_deliver": 1, "flow_control": true,
      "idle_heartbeat": JSON(Self.heartbeat.nanoseconds),
      "mem_storage": true, "num_replicas": 1,
    ]
    call(
      "CONSUMER.CREATE.\(stream.name)",
      with: ["stream_name": .string(stream.name), "config": configuration]
    ) { [self] consumer in
      // Asked only now, by when a server that has just woken knows that it leads no more.
      call("STREAM.INFO.\(stream.name)") { [self] info in
        if info["config"]?["num_replicas"] == 1
          || info.leader.map({ $0 == consumer.leader }) == true
        {
          finish(.success(inbox))
        } else {
          retry?.set(after: Self.delayAfterMiss)
        }
      }
    }
  }

  private func call(
    _ operation: String, with body: JSON? = nil, then next: @escaping (JSON) -> Void
  ) {
    guard completion != nil else { return }
    connection.call(operation, with: body) { [self] result in
      switch result {
      case .success(let reply): next(reply)
      case .failure(let error): if error.isAnswer { finish(.failure(error)) }
      }
    }
  }

  private func finish(_ result: Result<String, NATSError>) {
    let completion = completion
    cancel()
    completion?(result)
  }
}

extension JSON {
  /// The name of the server, in the description of a stream or a consumer.
  fileprivate var leader: String? { self["cluster"]?["leader"]?.string }
}
