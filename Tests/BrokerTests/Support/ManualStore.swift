import Core
import Log
import SQLiteStore
import TestSupport

/// A real store that answers only when a test tells it to, and fails when told to.
final class ManualStore: Store {
  struct Committed {
    let incarnation: UInt64
    let sequence: UInt64
    let bytes: [UInt8]
  }

  private struct State {
    var inner: (any Store)?
    var folder: ScratchFolder?
    var waiting: [@Sendable (_ fails: Bool) -> Void] = []
    var journal: [Committed] = []
    var commits = 0
    var reads = 0
    var searches = 0
    var partsSaved = 0
    var isSilent = false
  }

  let epochs: EpochHistory
  let isPersistent: Bool
  let groupCommitDelay: Interval
  let contents: Contents

  private let mailbox = Mailbox()
  private let state: Locked<State>

  /// It is SQLite if it has a folder.
  init(
    in folder: ScratchFolder?, limits: Limits, groupCommitDelay: Interval, journal: [Committed] = []
  )
    throws
  {
    var (inner, contents) = (MemoryStore() as any Store, Contents())
    if let folder {
      var options = SQLiteStore.Options()
      (options.sync, options.limit) = (.normal, limits.disk)
      let opened = try SQLiteStore.open(
        at: folder.path, options: options, writing: mailbox, reading: mailbox
      ) { _, _ in }
      (inner, contents) = (opened.0, opened.1)
    }
    (epochs, isPersistent) = (inner.epochs, inner.isPersistent)
    self.contents = contents
    self.groupCommitDelay = groupCommitDelay
    state = Locked(State(inner: inner, folder: folder, journal: journal))
  }

  /// Every value that was ever committed, in order.
  var journal: [Committed] { state.withLock { $0.journal } }
  var folder: ScratchFolder? { state.withLock { $0.folder } }
  var waitingCount: Int { state.withLock { $0.waiting.count } }
  var commits: Int { state.withLock { $0.commits } }
  var reads: Int { state.withLock { $0.reads } }
  var searches: Int { state.withLock { $0.searches } }
  var partsSaved: Int { state.withLock { $0.partsSaved } }

  func answer(at index: Int = 0, failing fails: Bool = false) {
    state.withLock { $0.waiting.remove(at: index) }(fails)
    mailbox.deliver()
  }

  /// From now on it does what it is told to answer, but nobody hears.
  func silence() { state.withLock { $0.isSilent = true } }

  /// A broker that is dropped as by a crash keeps its store, so this lets go of the files.
  func close() {
    state.withLock { state in
      state.inner = nil
      state.waiting = []
      state.folder = nil
    }
  }

  func commit(_ commit: Commit, then: @escaping Reply<Commit.Outcome>) {
    wait(then) { [self] store, then in
      store.commit(commit) { [self] result in
        if case .success(let outcome) = result { record(commit, from: outcome.firstSequence) }
        then(result)
      }
    }
  }

  func read(
    incarnation: UInt64, offsets: Range<Int>, bytes: Int, overhead: Int,
    then: @escaping Reply<Excerpt>
  ) {
    wait(then) { [self] store, then in
      state.withLock { $0.reads += 1 }
      store.read(
        incarnation: incarnation, offsets: offsets, bytes: bytes, overhead: overhead, then: then)
    }
  }

  func find(_ search: Search, then: @escaping Reply<LookupResult?>) {
    wait(then) { [self] store, then in
      state.withLock { $0.searches += 1 }
      store.find(search, then: then)
    }
  }

  private func wait<Value>(
    _ then: @escaping Reply<Value>,
    ask: @escaping @Sendable (any Store, @escaping Reply<Value>) -> Void
  ) {
    state.withLock { state in
      guard let inner = state.inner else { return }
      state.waiting.append { [self] fails in
        let reply = self.state.withLock { $0.isSilent } ? { @Sendable _ in } : then
        fails ? reply(.failure(StoreError("the disk is failing"))) : ask(inner, reply)
      }
    }
  }

  private func record(_ commit: Commit, from first: UInt64) {
    state.withLock { state in
      var next = first
      state.commits += 1
      for write in commit.writes {
        state.journal += zip(next..., write.values).map {
          Committed(incarnation: write.incarnation, sequence: $0, bytes: Array($1))
        }
        state.partsSaved += write.state.count { $0.key.map { $0.section != "run" } == true }
        next += write.sequenceCount
      }
    }
  }
}
