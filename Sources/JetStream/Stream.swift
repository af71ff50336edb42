import Core
import JSON

/// One of Weir's two streams. Its description holds the format and the epoch.
struct Stream {
  struct State {
    let epoch: UInt64
    let first, last: UInt64
  }

  /// Of entries, snapshots and the streams themselves. docs/cluster.md describes it.
  static let format = 1

  static let journal = Self(name: "WEIR", subjects: "weir.journal")
  static let snapshots = Self(name: "WEIR_SNAPSHOTS", subjects: "weir.snapshot.>")

  let name: String
  let subjects: String

  /// Creates it if need be, and raises its copies to that many.
  func open(
    on connection: Connection, replicas: Int,
    then completion: @escaping (Result<State, NATSError>) -> Void
  ) {
    let finish: Connection.Reply = { result in
      completion(
        result.mapError(explain).flatMap { info in
          Result { () throws(NATSError) in try state(in: info) }
        })
    }
    connection.call("STREAM.INFO.\(name)") { result in
      switch result {
      case .failure(let error) where error.code == NATSError.streamNotFound:
        connection.call(
          "STREAM.CREATE.\(name)", with: configuration(replicas: replicas), then: finish)
      case .success(let info)
      where info["config"]?["num_replicas"]?.int ?? 1 < replicas && (try? state(in: info)) != nil:
        var configuration = info["config"]?.object ?? [:]
        configuration["num_replicas"] = JSON(replicas)
        connection.call("STREAM.UPDATE.\(name)", with: .object(configuration), then: finish)
      default:
        finish(result)
      }
    }
  }

  func purge(before sequence: UInt64, on connection: Connection) {
    // Without a sequence it would purge everything. If it fails, the next one makes up for it.
    guard sequence > 1 else { return }
    connection.call("STREAM.PURGE.\(name)", with: ["seq": JSON(Int(sequence))]) { _ in }
  }

  private func configuration(replicas: Int) -> JSON {
    let epoch = Epoch(bits: .random(in: 0 ... .max)).value
    return [
      "name": .string(name), "subjects": [.string(subjects)],
      "description": .string("weir format \(Self.format) epoch \(epoch)"),
      "storage": "file", "retention": "limits", "discard": "new", "num_replicas": JSON(replicas),
    ]
  }

  private func state(in info: JSON) throws(NATSError) -> State {
    let words = (info["config"]?["description"]?.string ?? "").split(separator: " ")
    guard words.starts(with: ["weir", "format"]), words.count >= 5, let epoch = UInt64(words[4])
    else {
      throw NATSError(
        description: "the stream \(name) is not Weir's. Give Weir a NATS account of its own.",
        isFinal: true)
    }
    guard Int(words[2]) == Self.format else {
      throw NATSError(
        description:
          "the stream \(name) has format \(words[2]), and this Weir knows \(Self.format). Use a later release.",
        isFinal: true)
    }
    return State(
      epoch: epoch, first: info["state"]?["first_seq"]?.sequence ?? 0,
      last: info["state"]?["last_seq"]?.sequence ?? 0)
  }

  private func explain(_ error: NATSError) -> NATSError {
    guard error.code == NATSError.replicasNeedACluster else { return error }
    return NATSError(
      description: "--replicas over 1 needs a cluster of NATS servers, and this is one server.",
      isFinal: true)
  }
}
