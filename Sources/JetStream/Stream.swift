import Core
import JSON

/// One of Weir's three streams. Its description holds the format and the epoch.
struct Stream: Equatable {
  struct State {
    let epoch: UInt64
    let first, last: UInt64
  }

  /// Of entries, snapshots and the streams themselves. docs/cluster.md describes it.
  static let format = 2

  /// What all streams are to be like.
  struct Settings {
    let replicas: Int
    /// What they may take together. If it is `nil`, their limits stay as they are.
    let maxBytes: Int?
  }

  static let journal = Self(name: "WEIR", subjects: "weir.journal")
  static let snapshots = Self(name: "WEIR_SNAPSHOTS", subjects: "weir.snapshot.>")
  static let values = Self(name: "WEIR_VALUES", subjects: "weir.values")

  private static let deletionsAtOnce = 128

  let name: String
  let subjects: String

  /// Creates it if need be, sets its limit, and raises its copies.
  func open(
    on connection: Connection, as settings: Settings,
    then completion: @escaping (Result<State, NATSError>) -> Void
  ) {
    let finish: Connection.Reply = { result in
      completion(
        result.mapError(explain).flatMap { info in
          Result { () throws(NATSError) in try state(in: info) }
        })
    }
    describe(on: connection, withHoles: self == .journal) { result in
      switch result {
      case .failure(let error) where error.code == NATSError.streamNotFound:
        connection.call(
          "STREAM.CREATE.\(name)", with: configuration(settings), then: finish)
      case .success(let info) where (try? state(in: info)) != nil:
        let configuration = info["config"]?.object ?? [:]
        var wanted = configuration
        wanted["num_replicas"] = JSON(
          max(settings.replicas, configuration["num_replicas"]?.int ?? 1))
        if let total = settings.maxBytes, info.size <= share(of: total) {
          wanted["max_bytes"] = JSON(share(of: total))
        }
        // This format reads the ones before it. Raising the number keeps earlier releases out.
        wanted["description"] = (try? state(in: info)).map { Self.description(epoch: $0.epoch) }
        guard JSON.object(wanted) != .object(configuration) else { return finish(result) }
        connection.call("STREAM.UPDATE.\(name)", with: .object(wanted), then: finish)
      default:
        finish(result)
      }
    }
  }

  /// - Parameter withHoles: Whether to list the deleted messages, of which `values` may have millions.
  func describe(
    on connection: Connection, withHoles: Bool = false, listing subjects: String? = nil,
    then completion: @escaping Connection.Reply
  ) {
    var request: JSON.Object = ["deleted_details": .bool(withHoles)]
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
      guard let info = try? result.get(), case let first = info.firstSequence, first < end,
        first > tried
      else { return done() }
      guard info["config"]?["num_replicas"] != 1 else {
        return connection.call("STREAM.PURGE.\(name)", with: ["seq": JSON(Int(end))]) { _ in done()
        }
      }
      delete([first..<min(end, first + UInt64(Self.deletionsAtOnce))], on: connection) { _ in
        trim(before: end, on: connection, beyond: first, then: done)
      }
    }
  }

  /// A message that is gone already is no error.
  func delete(
    _ sequences: some Collection<Range<UInt64>>, on connection: Connection,
    then completion: @escaping (NATSError?) -> Void
  ) {
    var remaining = sequences.joined().makeIterator()
    var awaited = 0
    var failure: NATSError?
    func advance() {
      while failure == nil, awaited < Self.deletionsAtOnce, let sequence = remaining.next() {
        awaited += 1
        connection.call(
          "STREAM.MSG.DELETE.\(name)", with: ["seq": JSON(Int(sequence)), "no_erase": true]
        ) { result in
          awaited -= 1
          if case .failure(let error) = result, !error.isOfMissingMessage { failure = error }
          advance()
        }
      }
      if awaited == 0 { completion(failure) }
    }
    advance()
  }

  /// Its part of what all streams may take.
  private func share(of total: Int) -> Int {
    let journal = min(total / 4, 1 << 30)
    let snapshots = min(total / 8, 4 << 30)
    return self == .journal ? journal : self == .snapshots ? snapshots : total - journal - snapshots
  }

  private static func description(epoch: UInt64) -> JSON {
    .string("weir format \(format) epoch \(epoch)")
  }

  private func configuration(_ settings: Settings) -> JSON {
    let epoch = Epoch.random().value
    return [
      "name": .string(name), "subjects": [.string(subjects)],
      "description": Self.description(epoch: epoch),
      "storage": "file", "retention": "limits", "discard": "new",
      "num_replicas": JSON(settings.replicas),
      "max_bytes": JSON(settings.maxBytes.map(share) ?? -1),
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
      last: info.lastSequence)
  }

  private func explain(_ error: NATSError) -> NATSError {
    let advice: String? =
      switch error.code {
      case NATSError.replicasNeedACluster:
        "--replicas over 1 needs a cluster of NATS servers, and this is one server."
      case NATSError.maxBytesRequired:
        "this account requires a limit on each stream. Give --nats-max-bytes."
      default: nil
      }
    if let advice { return NATSError(description: advice, isFinal: true) }
    guard error.isForLackOfRoom else { return error }
    return NATSError(
      description:
        "\(error). It has no room for the stream \(name): give it more, or lower --nats-max-bytes",
      code: error.code)
  }
}

/// The members of a stream's description.
extension JSON {
  var firstSequence: UInt64 { self["state"]?["first_seq"]?.sequence ?? 0 }
  var lastSequence: UInt64 { self["state"]?["last_seq"]?.sequence ?? 0 }
  var size: Int { self["state"]?["bytes"]?.int ?? 0 }
  var sizeLimit: Int? { self["config"]?["max_bytes"]?.int.flatMap { $0 > 0 ? $0 : nil } }
  var holes: [UInt64] { (self["state"]?["deleted"]?.array ?? []).map(\.sequence) }

  /// A trimming that is under way, or was cut short, leaves holes before it.
  var firstOfUnbrokenEnd: UInt64 { holes.reduce(firstSequence) { Swift.max($0, $1 + 1) } }
}
