import Core
import Log
import TestSupport
import Testing

@testable import SQLiteStore

/// A store whose threads are the test's own, with one log in it.
final class Bench {
  static let incarnation: UInt64 = 1

  let folder: ScratchFolder
  let store: SQLiteStore
  let contents: Contents
  /// The place before each record that was appended here, and after the last.
  private(set) var marks: [Mark]
  private(set) var values: [[UInt8]] = []
  let log = Locked<[String]>([])
  private let mailbox = Mailbox()

  init(in folder: ScratchFolder = ScratchFolder()) throws {
    var options = SQLiteStore.Options()
    options.sync = .normal
    (store, contents) = try SQLiteStore.open(
      at: folder.path, options: options, writing: mailbox, reading: mailbox
    ) { [log] line, _ in log.withLock { $0.append(line) } }
    self.folder = folder
    marks = [contents.logs.first?.tail ?? Mark()]
    if contents.logs.isEmpty { try shed(before: 0) }
  }

  @discardableResult
  func commit(at second: Int = 0, _ fill: (inout Commit) -> Void) throws -> Commit.Outcome {
    var commit = Commit(
      at: Timestamp(microseconds: 0) + .seconds(second), lastIncarnation: Self.incarnation)
    fill(&commit)
    return try answer { store.commit(commit, then: $0) }
  }

  func append(_ batch: [[UInt8]], at second: Int = 0) throws {
    let time = Timestamp(microseconds: 0) + .seconds(second)
    let write = Write(
      incarnation: Self.incarnation, tail: marks[marks.count - 1],
      values: ValueBatch(batch.map { $0[...] }),
      time: time, isDurable: true)
    let first = try commit(at: second) { $0.writes = [write] }.firstSequence
    for (sequence, value) in zip(first..., batch) {
      marks.append(
        marks[marks.count - 1].stamp(sequence: sequence, time: time).mark(afterBytes: value.count))
    }
    values += batch
  }

  @discardableResult
  func shed(before offset: Int) throws -> Commit.Outcome {
    var state = LogState(
      incarnation: Self.incarnation, name: try #require(Name("s")), creationSequence: 0,
      settings: SubjectSettings())
    state.head = marks[offset]
    return try commit { $0.logs = [state] }
  }

  func read(_ offsets: Range<Int>, bytes: Int = .max) throws -> Excerpt {
    try answer {
      store.read(
        incarnation: Self.incarnation, offsets: offsets, bytes: bytes, overhead: 0, then: $0)
    }
  }

  func find(_ threshold: Threshold, in offsets: Range<Int>) throws -> LookupResult? {
    try answer {
      store.find(
        Search(incarnation: Self.incarnation, offsets: offsets, threshold: threshold), then: $0)
    }
  }

  /// Changes the files behind the store's back.
  func execute(_ sql: String) throws {
    try Database(at: folder.path + "/weir.db", to: .write).execute(sql)
  }

  private func answer<Value: Sendable>(_ ask: (@escaping SQLiteStore.Reply<Value>) -> Void) throws
    -> Value
  {
    let box = Locked<Result<Value, StoreError>?>(nil)
    ask { result in box.withLock { $0 = result } }
    mailbox.deliver()
    return try #require(box.withLock { $0 }).get()
  }
}

func digits(_ count: Int) -> [UInt8] { Array(repeating: UInt8(ascii: "1"), count: count) }
