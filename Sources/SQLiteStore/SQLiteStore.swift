package import Core
package import Log

/// The store that keeps everything in one SQLite database.
///
/// One thread writes and another reads, so that a subscriber that is catching up delays no publish.
package final class SQLiteStore: Store {
  package enum Sync: String, CaseIterable, Sendable {
    /// Each commit is flushed to the disk, and so survives a power cut.
    case full
    /// Commits survive a crash of Weir, but the latest may not survive one of the machine.
    case normal
  }

  package struct Options: Sendable {
    package var sync = Sync.full
    package var limit = Limits().disk

    package init() {}
  }

  package let epochs: EpochHistory
  package let isPersistent = true
  package let groupCommitDelay = Interval.milliseconds(1)

  /// It holds the lock.
  private let folder: Folder
  private let numbering: Locked<Numbering>
  private let writer: LoopBound<Writer>
  private let reader: LoopBound<ChunkReader>
  private let log: @Sendable (_ message: String, _ isError: Bool) -> Void
  /// Readers try again and again, and each cause is logged once.
  private let loggedReadErrors = Locked<Set<String>>([])

  /// Opens the store in a folder, or creates it. The mailboxes lead to the two threads.
  package static func open(
    at path: String, options: Options, writing: Mailbox, reading: Mailbox,
    log: @escaping @Sendable (_ message: String, _ isError: Bool) -> Void
  ) throws(OpenError) -> (SQLiteStore, Contents) {
    do throws(DatabaseError) {
      let folder = try Folder(at: path)
      if folder.size(of: .database) == nil { try folder.createStore() }
      let found = try Inspection.inspect(folder)
      let writer = try Writer(in: folder, options: options, log: log)
      let database = try Database(at: folder.path(of: .database), to: .read)
      let contents =
        if let found { found } else { try Contents(of: database) }
      let reader = ChunkReader(of: database) {
        log("the store in \(path) is damaged, and subscribers will get a gap: \($0)", true)
      }
      let store = SQLiteStore(
        in: folder, epochs: writer.epochs, contents: contents,
        writer: LoopBound(writer, behind: writing),
        reader: LoopBound(reader, behind: reading), log: log)
      return (store, contents)
    } catch {
      throw OpenError(at: path, error)
    }
  }

  private init(
    in folder: Folder, epochs: EpochHistory, contents: Contents, writer: LoopBound<Writer>,
    reader: LoopBound<ChunkReader>,
    log: @escaping @Sendable (_ message: String, _ isError: Bool) -> Void
  ) {
    self.folder = folder
    self.epochs = epochs
    self.writer = writer
    self.reader = reader
    self.log = log
    numbering = Locked(
      Numbering(.init(sequence: contents.sequence, lastIncarnation: contents.lastIncarnation)))
  }

  package var diskUsage: Int { folder.size }

  package func commit(_ commit: Commit, then: @escaping Reply<Commit.Outcome>) {
    let (first, reserve) = numbering.withLock { $0.number(commit) }
    guard reserve != nil || commit.changesDisk || commit.includesUpkeep || !commit.searches.isEmpty
    else { return then(.success(Commit.Outcome(firstSequence: first))) }
    writer.send { [self] writer in
      let result = Result { () throws(StoreError) in
        try writer.commit(commit, firstSequence: first, reserving: reserve)
      }
      if let reserve, case .success = result { numbering.withLock { $0.reserve = reserve } }
      then(result)
    }
  }

  package func finish(then done: @escaping @Sendable () -> Void) {
    writer.send { writer in
      writer.finish()
      done()
    }
  }

  package func read(
    incarnation: UInt64, offsets: Range<Int>, bytes: Int, overhead: Int,
    then: @escaping Reply<Excerpt>
  ) {
    ask(then: then) { reader throws(DatabaseError) in
      try reader.read(incarnation: incarnation, offsets: offsets, bytes: bytes, overhead: overhead)
    }
  }

  package func find(_ search: Search, then: @escaping Reply<LookupResult?>) {
    ask(then: then) { reader throws(DatabaseError) in try reader.find(search) }
  }

  private func ask<Answer>(
    then: @escaping Reply<Answer>,
    _ question: @escaping @Sendable (ChunkReader) throws(DatabaseError) -> Answer
  ) {
    reader.send { [self] reader in
      let result = Result { () throws(DatabaseError) in try question(reader) }
      if case .failure(let error) = result,
        loggedReadErrors.withLock({ $0.insert(error.message).inserted })
      {
        log("stored values cannot be read: \(error.message)", true)
      }
      then(result.mapError { StoreError($0.message) })
    }
  }
}
