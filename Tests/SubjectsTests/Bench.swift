import Core
import LocalLog
import Log
import Signals
import TestSupport
import Testing

@testable import Subjects

/// The subjects alone, in memory, on one loop of a virtual clock.
final class Bench {
  let clock = VirtualClock()
  let port: SubjectPort

  init(_ adjust: (inout Limits) -> Void = { _ in }) {
    var limits = Limits()
    adjust(&limits)
    let options = SubjectTable.Options(clock: clock, limits: limits, linger: .seconds(30))
    port = SubjectPort(
      to: LocalLog.makeHub(on: MemoryStore(), options: options), on: clock.makeLoop())
  }

  func settle() { clock.settle([port.loop]) }

  func wait(_ interval: Interval) {
    clock.advance(by: interval, running: [port.loop])
    while port.sweep() {}
    settle()
  }

  func define(_ text: String, _ adjust: (inout SubjectSettings) -> Void) throws {
    var settings = SubjectSettings()
    adjust(&settings)
    try port.editor.define([(pattern(text), settings)])
    settle()
  }

  @discardableResult
  func submit(_ change: Change, wait: Interval? = nil) -> Locked<Submission.Outcome?> {
    let outcome = Locked<Submission.Outcome?>(nil)
    port.submit(change, wait: wait) { result in outcome.withLock { $0 = result } }
    settle()
    return outcome
  }

  func publish(_ value: String, to subject: String) throws {
    submit(try change(value, to: subject))
  }

  func read(_ text: String, options: ReadOptions = ReadOptions()) throws -> any Reader {
    let selection = PatternSelection([PatternSelection.Stream(try pattern(text), options: options)])
    return try port.readers.open(selection, maxBookmarkLength: 1000) {}
  }

  /// All that a reader has to tell, in words such as `a=1`.
  func drain(_ reader: any Reader) -> [String] {
    var told: [String] = []
    while let reading = reader.next(demand: 1) {
      switch reading {
      case .page(let page): told.append("\(page.subject)=\(String(utf8: page.records.bytes))")
      case .end(_, let subject, _): told.append("end of \(subject)")
      case .signal(.completion(.failure(let error)), _): return told + [error.code]
      default: told.append("\(reading)")
      }
      settle()
    }
    return told
  }

  func status(of subject: String) throws -> SubjectStatus? {
    port.directory.status(of: try name(subject))
  }
}

func name(_ text: String) throws -> Name { try #require(Name(text)) }

func pattern(_ text: String) throws -> NamePattern { try #require(NamePattern(text)) }

func change(_ value: String, to subject: String, key: String? = nil) throws -> Change {
  var change = Change(to: try name(subject), values: ValueBatch(Array(value.utf8)))
  if let key { change.extras.key = IdempotencyKey(key, digest: 0) }
  return change
}

func subject(_ text: String, _ settings: SubjectSettings = SubjectSettings()) throws -> Subject {
  Subject(
    name: try name(text), incarnation: 1, creationSequence: 0, settings: settings,
    lastUse: .earliest)
}
