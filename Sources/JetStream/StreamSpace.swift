import Core
import JSON
import Journal

/// Measures the streams, and makes room when a write has been refused for lack of it.
final class StreamSpace {
  /// Of the journal, once it has been opened.
  var epoch: UInt64?
  /// Told what the streams took together when the account or the server ran out of room.
  var onFullStore: (_ size: Int) -> Void = { _ in }
  private let connection: Connection
  private var isMakingRoom = false

  init(on connection: Connection) { self.connection = connection }

  func measure(then completion: @escaping (Result<JournalUsage, NATSError>) -> Void) {
    func measure(_ stream: Stream, then next: @escaping (JournalUsage.Part) -> Void) {
      stream.describe(on: connection) { result in
        switch result {
        case .success(let info): next(JournalUsage.Part(size: info.size, limit: info.sizeLimit))
        case .failure(let error): completion(.failure(error))
        }
      }
    }
    measure(.journal) { entries in
      measure(.snapshots) { snapshots in
        measure(.values) {
          completion(.success(JournalUsage(entries: entries, snapshots: snapshots, blocks: $0)))
        }
      }
    }
  }

  /// Drops what is not needed: filler, and the entries that only a lagging node could use.
  ///
  /// A caller that is going to delete messages too does so in `didMeasure`. The size that is measured
  /// is then the size at which the store is full.
  func makeRoom(after error: NATSError, didMeasure: @escaping () -> Void = {}) {
    guard error.isForLackOfRoom, let epoch else { return didMeasure() }
    measure { [self] usage in
      didMeasure()
      if error.isOfFullStore, case .success(let usage) = usage { onFullStore(usage.total) }
      guard !isMakingRoom else { return }
      isMakingRoom = true
      Snapshots(connection: connection, epoch: epoch, space: self).findLatestEntry {
        [self] entry in
        Stream.journal.trim(before: entry, on: connection) { [self] in
          RoomProbe(connection: connection).removeFiller { [self] in isMakingRoom = false }
        }
      }
    }
  }
}
