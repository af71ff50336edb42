import Core
import JSON

/// The stream of snapshots. Each is an unbroken run of parts, and then a seal whose subject says which
/// entry of which journal it follows, and where its parts are.
///
/// A node gives its snapshot up as soon as another's message comes between two of its own. So only
/// the latest ever gets as far as trimming what it replaces.
struct Snapshots {
  private struct Seal {
    let entry, firstPart, lastPart: UInt64
  }

  private static let part = "weir.snapshot.part"
  private static let padding = "weir.snapshot.padding"

  let connection: Connection
  /// The journal's. A snapshot of another is never loaded.
  let epoch: UInt64

  private var sealPrefix: String { "weir.snapshot.seal.e\(epoch)" }
  /// A larger part would hold up the journal for long.
  private var partSize: Int { min(512 << 10, connection.maxPayload) }

  /// Gives the latest, if there is one.
  func load(
    then completion: @escaping (Result<(entry: UInt64, bytes: [UInt8])?, NATSError>) -> Void
  ) {
    survey { result in
      guard case .success(let seal?) = result else {
        return completion(result.map { _ in nil })
      }
      var bytes: [UInt8] = []
      var reader: StreamReader?
      reader = StreamReader(of: .snapshots, from: seal.firstPart, on: connection) { message in
        bytes += message.body
        guard message.sequence == seal.lastPart else { return }
        reader.take()?.close()
        completion(.success((seal.entry, bytes)))
      } fail: { error in
        reader = nil
        completion(.failure(error))
      }
      reader?.knownEnd = seal.lastPart
    }
  }

  func save(
    after entry: UInt64, nextPiece: @escaping () -> [UInt8]?,
    then completion: @escaping (NATSError?) -> Void
  ) {
    survey { result in
      do throws(NATSError) {
        guard try result.get()?.entry ?? 0 < entry else {
          throw NATSError(description: "another node has taken a later one")
        }
      } catch {
        return completion(error)
      }
      // If a leader was lost during the last try, its copy may be wrong in the very next place.
      connection.store([], to: Self.padding) { result in
        do throws(NATSError) {
          let end = try result.get()["seq"]?.sequence ?? 0
          write(
            [], sealing: Seal(entry: entry, firstPart: end + 1, lastPart: end), nextPiece,
            then: completion)
        } catch {
          completion(error)
        }
      }
    }
  }

  private func write(
    _ unsent: ArraySlice<UInt8>, sealing seal: Seal, _ nextPiece: @escaping () -> [UInt8]?,
    then completion: @escaping (NATSError?) -> Void
  ) {
    let rest = unsent.isEmpty ? (nextPiece() ?? [])[...] : unsent
    let subject =
      rest.isEmpty ? "\(sealPrefix).\(seal.entry).\(seal.firstPart).\(seal.lastPart)" : Self.part
    let part = rest.prefix(partSize)
    connection.store(Array(part), to: subject) { result in
      do throws(NATSError) {
        guard try result.get()["seq"]?.sequence == seal.lastPart + 1 else {
          throw NATSError(description: "another node is taking one")
        }
      } catch {
        return completion(error)
      }
      guard !rest.isEmpty else {
        return Stream.snapshots.trim(before: seal.firstPart, on: connection) { completion(nil) }
      }
      let longer = Seal(entry: seal.entry, firstPart: seal.firstPart, lastPart: seal.lastPart + 1)
      write(rest.dropFirst(part.count), sealing: longer, nextPiece, then: completion)
    }
  }

  /// Finds the latest snapshot that is whole.
  private func survey(
    then completion: @escaping (Result<Seal?, NATSError>) -> Void
  ) {
    Stream.snapshots.describe(on: connection, listing: "\(sealPrefix).>") { result in
      completion(
        result.map { info in
          let seals = (info["state"]?["subjects"]?.object?.keys ?? []).compactMap {
            subject -> Seal? in
            let numbers = subject.split(separator: ".").compactMap { UInt64($0) }
            guard numbers.count == 3, numbers[1] >= info.firstOfUnbrokenEnd else { return nil }
            return Seal(entry: numbers[0], firstPart: numbers[1], lastPart: numbers[2])
          }
          return seals.max { $0.entry < $1.entry }
        })
    }
  }
}
