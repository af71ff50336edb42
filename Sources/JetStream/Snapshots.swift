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

  private static let part = "weir.snapshot.part"

  let connection: Connection
  /// The journal's. A snapshot of another is never loaded.
  let epoch: UInt64
  let space: StreamSpace

  private var sealPrefix: String { "weir.snapshot.seal.e\(epoch)" }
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
          let advice =
            "the latest snapshot is damaged. Restore all of Weir's streams from one backup"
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

  func save(_ bytes: [UInt8], at mark: JournalMark, then completion: @escaping (NATSError?) -> Void)
  {
    findLatest { result in
      do throws(NATSError) {
        let (latest, end) = try result.get()
        guard latest?.mark.number ?? 0 < mark.number else {
          throw NATSError(description: "another node has made a later snapshot")
        }
        writeParts(of: bytes, at: mark, from: end + 1, then: completion)
      } catch {
        completion(error)
      }
    }
  }

  /// Gives the entry that the latest snapshot follows, or 0.
  func findLatestEntry(then completion: @escaping (UInt64) -> Void) {
    findLatest { completion((try? $0.get())?.latest?.mark.number ?? 0) }
  }

  private func writeParts(
    of bytes: [UInt8], at mark: JournalMark, from first: UInt64,
    then completion: @escaping (NATSError?) -> Void
  ) {
    var unsent = bytes[...]
    var checksum = Checksum()
    var last = first
    StreamWriter.write(to: .snapshots, from: first, on: connection, space: space) { number in
      guard !unsent.isEmpty else { return nil }
      let part = Array(unsent.prefix(connection.partSize))
      unsent = unsent.dropFirst(part.count)
      checksum.add(words: part)
      last = number
      return (Self.part, part)
    } then: { error in
      if let error, error.isForLackOfRoom {
        let advice =
          "A snapshot of \(bytes.count) bytes does not fit beside the last. Delete pipelines or subjects, or raise --nats-max-bytes"
        return completion(NATSError(description: "\(error). \(advice)", code: error.code))
      }
      guard error == nil else { return completion(error) }
      write(
        Seal(mark: mark, firstPart: first, lastPart: last, checksum: checksum.value),
        then: completion)
    }
  }

  private func write(_ seal: Seal, then completion: @escaping (NATSError?) -> Void) {
    let numbers = [
      seal.mark.number, seal.mark.digest, seal.firstPart, seal.lastPart, seal.checksum,
    ]
    let subject = ([sealPrefix] + numbers.map(String.init)).joined(separator: ".")
    StreamWriter.write(to: .snapshots, from: seal.lastPart + 1, on: connection, space: space) {
      number in
      number == seal.lastPart + 1 ? (subject, []) : nil
    } then: { error in
      guard error == nil else { return completion(error) }
      Stream.snapshots.trim(before: seal.firstPart, on: connection) { completion(nil) }
    }
  }

  /// Finds the latest snapshot that is whole, and where the stream ends.
  private func findLatest(
    then completion: @escaping (Result<(latest: Seal?, end: UInt64), NATSError>) -> Void
  ) {
    Stream.snapshots.describe(on: connection, withHoles: true, listing: "\(sealPrefix).>") {
      result in
      completion(
        result.map { info in
          let seals = (info["state"]?["subjects"]?.object?.keys ?? []).compactMap {
            subject -> Seal? in
            let numbers = subject.split(separator: ".").compactMap { UInt64($0) }
            guard numbers.count == 5, numbers[2] >= info.firstSequence,
              !info.holes.contains(where: { $0 >= numbers[2] && $0 <= numbers[3] })
            else { return nil }
            return Seal(
              mark: JournalMark(number: numbers[0], digest: numbers[1]), firstPart: numbers[2],
              lastPart: numbers[3], checksum: numbers[4])
          }
          return (
            seals.max { $0.mark.number < $1.mark.number }, info.lastSequence
          )
        })
    }
  }
}
