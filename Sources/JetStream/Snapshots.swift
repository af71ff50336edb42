import Core
import JSON

/// The stream of snapshots. Each is a run of parts, and then a seal whose subject says which entry of
/// which journal it follows and where its parts begin.
///
/// Every message names the one before it, so of two nodes that write at once, at most one gets to seal.
struct Snapshots {
  struct Seal {
    let entry, firstPart, sequence: UInt64
  }

  private static let part = "weir.snapshot.part"
  private var sealPrefix: String { "weir.snapshot.seal.e\(epoch)" }
  /// Leaves room for the header, and keeps a part from holding up the journal for long.
  private var partSize: Int { max(256, min(512 << 10, connection.maxPayload - 256)) }

  let connection: Connection
  /// The journal's. A snapshot of another is never loaded.
  let epoch: UInt64

  /// Gives the latest, if there is one.
  func load(
    then completion: @escaping (Result<(entry: UInt64, bytes: [UInt8])?, NATSError>) -> Void
  ) {
    latestSeal { result in
      guard case .success(let seal?) = result else { return completion(result.map { _ in nil }) }
      var bytes: [UInt8] = []
      var reader: StreamReader?
      reader = StreamReader(of: .snapshots, from: seal.firstPart, on: connection) { message in
        guard message.sequence == seal.sequence else { return bytes += message.body }
        reader.take()?.close()
        completion(.success((seal.entry, bytes)))
      } fail: { error in
        reader = nil
        completion(.failure(error))
      }
      reader?.knownEnd = seal.sequence
    }
  }

  func save(
    after entry: UInt64, nextPiece: @escaping () -> [UInt8]?,
    then completion: @escaping (NATSError?) -> Void
  ) {
    connection.call("STREAM.INFO.\(Stream.snapshots.name)") { result in
      latestSeal { latest in
        do throws(NATSError) {
          let end = try result.get()["state"]?["last_seq"]?.sequence ?? 0
          guard try latest.get()?.entry ?? 0 < entry else {
            throw NATSError(description: "another node has taken a later one")
          }
          write([], following: end, sealing: (entry, end + 1), nextPiece, then: completion)
        } catch {
          completion(error)
        }
      }
    }
  }

  private func write(
    _ unsent: ArraySlice<UInt8>, following last: UInt64,
    sealing seal: (entry: UInt64, firstPart: UInt64),
    _ nextPiece: @escaping () -> [UInt8]?, then completion: @escaping (NATSError?) -> Void
  ) {
    let rest = unsent.isEmpty ? (nextPiece() ?? [])[...] : unsent
    let subject = rest.isEmpty ? "\(sealPrefix).\(seal.entry).\(seal.firstPart)" : Self.part
    let part = rest.prefix(partSize)
    connection.store(Array(part), to: subject, following: last) { result in
      if case .failure(let error) = result { return completion(error) }
      guard rest.isEmpty else {
        return write(
          rest.dropFirst(part.count), following: last + 1, sealing: seal, nextPiece,
          then: completion)
      }
      Stream.snapshots.purge(before: seal.firstPart, on: connection)
      completion(nil)
    }
  }

  private func latestSeal(then completion: @escaping (Result<Seal?, NATSError>) -> Void) {
    connection.call(
      "STREAM.MSG.GET.\(Stream.snapshots.name)", with: ["last_by_subj": .string("\(sealPrefix).>")]
    ) { result in
      if case .failure(let error) = result, error.code == NATSError.messageNotFound {
        return completion(.success(nil))
      }
      completion(
        result.map { reply in
          let numbers = (reply["message"]?["subject"]?.string ?? "").split(separator: ".")
            .compactMap { UInt64($0) }
          guard numbers.count == 2, let sequence = reply["message"]?["seq"]?.sequence else {
            return nil
          }
          return Seal(entry: numbers[0], firstPart: numbers[1], sequence: sequence)
        })
    }
  }
}
