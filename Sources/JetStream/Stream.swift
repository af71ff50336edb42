import Core
import JSON

/// One of Weir's two streams. Its description holds the format and the epoch.
struct Stream {
  struct State {
    let epoch: UInt64
    let first, last: UInt64
  }

  /// Of entries, snapshots and the streams themselves. docs/cluster.md describes it.
  static let format = 2

  static let journal = Self(name: "WEIR", subjects: "weir.journal")
  static let snapshots = Self(name: "WEIR_SNAPSHOTS", subjects: "weir.snapshot.>")

  private static let deletionsAtOnce: UInt64 = 128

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
    describe(on: connection) { result in
      switch result {
      case .failure(let error) where error.code == NATSError.streamNotFound:
        connection.call(
          "STREAM.CREATE.\(name)", with: configuration(replicas: replicas), then: finish)
      case .success(let info) where (try? state(in: info)) != nil:
        let configuration = info["config"]?.object ?? [:]
        var wanted = configuration
        wanted["num_replicas"] = JSON(max(replicas, configuration["num_replicas"]?.int ?? 1))
        // This format reads the ones before it. Raising the number keeps earlier releases out.
        wanted["description"] = (try? state(in: info)).map { Self.description(epoch: $0.epoch) }
        guard JSON.object(wanted) != .object(configuration) else { return finish(result) }
        connection.call("STREAM.UPDATE.\(name)", with: .object(wanted), then: finish)
      default:
        finish(result)
      }
    }
  }

  func describe(
    on connection: Connection, listing subjects: String? = nil,
    then completion: @escaping Connection.Reply
  ) {
    var request: JSON.Object = ["deleted_details": true]
    request["subjects_filter"] = subjects.map(JSON.string)
    connection.call("STREAM.INFO.\(name)", with: .object(request), then: completion)
  }

  /// It fails, and does no harm, if there is only one copy.
  func replaceLeader(on connection: Connection, then done: @escaping () -> Void) {
    connection.call("STREAM.LEADER.STEPDOWN.\(name)") { _ in done() }
  }

  /// Removes the messages before one. If it fails, the next trimming makes up for it.
  ///
  /// A stream with copies is never purged. Before nats-server 2.9.18, and so in Debian 12, a server
  /// that restarts repeats any purge as one of all that the stream held at the time.
  func trim(
    before end: UInt64, on connection: Connection, beyond tried: UInt64 = 0,
    then done: @escaping () -> Void
  ) {
    describe(on: connection) { result in
      guard let info = try? result.get(), let first = info["state"]?["first_seq"]?.sequence,
        first < end, first > tried
      else { return done() }
      guard info["config"]?["num_replicas"] != 1 else {
        return connection.call("STREAM.PURGE.\(name)", with: ["seq": JSON(Int(end))]) { _ in done()
        }
      }
      let batch = first..<min(end, first + Self.deletionsAtOnce)
      var awaited = batch.count
      for sequence in batch {
        connection.call(
          "STREAM.MSG.DELETE.\(name)", with: ["seq": JSON(Int(sequence)), "no_erase": true]
        ) { _ in
          awaited -= 1
          if awaited == 0 { trim(before: end, on: connection, beyond: first, then: done) }
        }
      }
    }
  }

  private static func description(epoch: UInt64) -> JSON {
    .string("weir format \(format) epoch \(epoch)")
  }

  private func configuration(replicas: Int) -> JSON {
    let epoch = Epoch(bits: .random(in: 0 ... .max)).value
    return [
      "name": .string(name), "subjects": [.string(subjects)],
      "description": Self.description(epoch: epoch),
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
    guard let format = Int(words[2]), (1...Self.format).contains(format) else {
      throw NATSError(
        description:
          "the stream \(name) has format \(words[2]), and this Weir knows up to \(Self.format). Use a later release.",
        isFinal: true)
    }
    return State(
      epoch: epoch, first: info.firstOfUnbrokenEnd,
      last: info["state"]?["last_seq"]?.sequence ?? 0)
  }

  private func explain(_ error: NATSError) -> NATSError {
    guard error.code == NATSError.replicasNeedACluster else { return error }
    return NATSError(
      description: "--replicas over 1 needs a cluster of NATS servers, and this is one server.",
      isFinal: true)
  }
}

extension JSON {
  /// In a stream's description. A trimming that is under way, or was cut short, leaves holes before it.
  var firstOfUnbrokenEnd: UInt64 {
    let afterHoles = (self["state"]?["deleted"]?.array ?? []).map { $0.sequence + 1 }
    return afterHoles.reduce(self["state"]?["first_seq"]?.sequence ?? 0, Swift.max)
  }
}
