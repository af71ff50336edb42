import Core
import JSON
import Journal
import Log

/// The stream of snapshots. Each is an unbroken run of parts, and then a seal whose subject says which
/// entry of which journal it follows, where its parts are, and their checksum.
///
/// A node gives its snapshot up as soon as another's message comes between two of its own. So only
/// the latest ever gets as far as trimming what it replaces.
struct Snapshots {
  private struct Seal {
    let mark: JournalMark
    let firstPart, lastPart, checksum: UInt64
  }

  private struct Draft {
    let mark: JournalMark
    let firstPart: UInt64
    var next: UInt64
    var checksum = Checksum()

    var seal: String { "\(mark.number).\(mark.digest).\(firstPart).\(next - 1).\(checksum.value)" }
  }

  private static let part = "weir.snapshot.part"

  let connection: Connection
  /// The journal's. A snapshot of another is never loaded.
  let epoch: UInt64

  private var sealPrefix: String { "weir.snapshot.seal.e\(epoch)" }
  /// A larger part would hold up the journal for long.
  private var partSize: Int { min(512 << 10, connection.maxPayload) }

  /// Gives the latest, if there is one.
  func load(
    avoiding servers: Set<String> = [],
    then completion: @escaping (Result<(mark: JournalMark, bytes: [UInt8])?, NATSError>) -> Void
  ) {
    findLatest { result in
      guard case .success((let seal?, _)) = result else {
        return completion(result.map { _ in nil })
      }
      var bytes = [UInt8]()
      var checksum = Checksum()
      var reader: StreamReader?
      reader = StreamReader(of: .snapshots, from: seal.firstPart, avoiding: servers, on: connection)
      { message, copy in
        bytes += message.body
        checksum.add(words: message.body)
        guard message.sequence == seal.lastPart else { return }
        reader.take()?.close()
        if checksum.value == seal.checksum {
          completion(.success((seal.mark, bytes)))
        } else if copy.isLastResort {
          let advice = "the latest snapshot is damaged. Restore both streams from one backup"
          completion(.failure(NATSError(description: advice)))
        } else {
          load(avoiding: servers.union([copy.server]), then: completion)
        }
      } fail: { error in
        reader = nil
        completion(.failure(error))
      }
    }
  }

  func save(
    after mark: JournalMark, nextPiece: @escaping () -> [UInt8]?,
    then completion: @escaping (NATSError?) -> Void
  ) {
    findLatest { result in
      do throws(NATSError) {
        let (latest, end) = try result.get()
        guard latest?.mark.number ?? 0 < mark.number else {
          throw NATSError(description: "another node has taken a later one")
        }
        write(
          [], to: Draft(mark: mark, firstPart: end + 1, next: end + 1), nextPiece, then: completion)
      } catch {
        completion(error)
      }
    }
  }

  private func write(
    _ unsent: ArraySlice<UInt8>, to draft: Draft, _ nextPiece: @escaping () -> [UInt8]?,
    then completion: @escaping (NATSError?) -> Void
  ) {
    let rest = unsent.isEmpty ? (nextPiece() ?? [])[...] : unsent
    let part = Array(rest.prefix(partSize))
    connection.store(part, to: rest.isEmpty ? "\(sealPrefix).\(draft.seal)" : Self.part) { result in
      do throws(NATSError) {
        guard try result.get()["seq"]?.sequence == draft.next else {
          throw NATSError(description: "another node is taking one")
        }
      } catch {
        return completion(error)
      }
      guard !rest.isEmpty else {
        return Stream.snapshots.trim(before: draft.firstPart, on: connection) { completion(nil) }
      }
      var longer = draft
      longer.next += 1
      longer.checksum.add(words: part)
      write(rest.dropFirst(part.count), to: longer, nextPiece, then: completion)
    }
  }

  /// Finds the latest snapshot that is whole, and where the stream ends.
  private func findLatest(
    then completion: @escaping (Result<(latest: Seal?, end: UInt64), NATSError>) -> Void
  ) {
    Stream.snapshots.describe(on: connection, listing: "\(sealPrefix).>") { result in
      completion(
        result.map { info in
          let seals = (info["state"]?["subjects"]?.object?.keys ?? []).compactMap {
            subject -> Seal? in
            let numbers = subject.split(separator: ".").compactMap { UInt64($0) }
            guard numbers.count == 5, numbers[2] >= info.firstOfUnbrokenEnd else { return nil }
            return Seal(
              mark: JournalMark(number: numbers[0], digest: numbers[1]), firstPart: numbers[2],
              lastPart: numbers[3], checksum: numbers[4])
          }
          return (
            seals.max { $0.mark.number < $1.mark.number }, info["state"]?["last_seq"]?.sequence ?? 0
          )
        })
    }
  }
}
