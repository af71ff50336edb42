import Core
import JSON

/// One server's copy of a stream.
///
/// Copies can differ. A leader that hangs and is replaced still gets what is published, and on waking
/// can store that as if it had been agreed, under numbers that the others have for other messages.
struct Copy {
  let server, leader: String
  /// How many the stream has.
  let count: Int
  /// Whether every copy was to be avoided.
  let isLastResort: Bool
  /// The leader's last message when this was chosen.
  let end: UInt64

  var isLeader: Bool { server == leader }
}

/// Makes consumers until one is on the right copy, since JetStream picks one at random.
///
/// That is the leader's. If the leader is to be avoided, it is any that is not.
final class ConsumerSearch {
  /// Nothing is sent to the inbox until someone listens.
  typealias Outcome = Result<(inbox: String, copy: Copy), NATSError>

  private static let heartbeat = Interval.milliseconds(500)
  /// No reply comes for a consumer that is put on a server that hangs.
  private static let delayAfterSilence = Interval.milliseconds(250)
  private static let delayAfterMiss = Interval.milliseconds(10)

  private let stream: Stream
  private let first: UInt64
  private let avoided: Set<String>
  private let connection: Connection
  private var retry: Timer?
  private var completion: ((Outcome) -> Void)?

  init(
    in stream: Stream, from first: UInt64, avoiding servers: Set<String>, on connection: Connection,
    then completion: @escaping (Outcome) -> Void
  ) {
    self.stream = stream
    self.first = first
    self.connection = connection
    avoided = servers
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
        if let copy = copy(of: consumer, in: info) {
          finish(.success((inbox, copy)))
        } else {
          retry?.set(after: Self.delayAfterMiss)
        }
      }
    }
  }

  private func copy(of consumer: JSON, in info: JSON) -> Copy? {
    let count = info["config"]?["num_replicas"]?.int ?? 1
    let server = consumer.leader ?? "at this address"
    guard let leader = count == 1 ? server : info.leader else { return nil }
    let isLastResort = avoided.count >= count
    let wantsLeader = isLastResort || !avoided.contains(leader)
    guard wantsLeader ? server == leader : !avoided.contains(server) else { return nil }
    return Copy(
      server: server, leader: leader, count: count, isLastResort: isLastResort,
      end: info.lastSequence)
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

  private func finish(_ result: Outcome) {
    let completion = completion
    cancel()
    completion?(result)
  }
}

extension JSON {
  /// The name of the server, in the description of a stream or a consumer.
  fileprivate var leader: String? { self["cluster"]?["leader"]?.string }
}
