import Core
import JSON
import Log
import Signals
import Streams
import Subjects

/// Hands a run the records of a reader one at a time, so that it takes no more than it wants.
final class RunSource: SubjectReader {
  /// Where an `always` run keeps its place in this log.
  struct Registration {
    let positions: SourcePositions
    let key: SourcePositions.Key
  }

  private let reader: any Reader
  private let isPattern: Bool
  private let registration: Registration?
  private let tally: SourceTally?
  /// The place before the last value of a subject whose newest value stays true.
  private var beforeState: Bookmark?
  /// As in `SourcePlace`.
  private var alreadyRead: [NamePattern: UInt64]

  init(
    _ reader: any Reader, isPattern: Bool, registration: Registration?, tally: SourceTally?,
    alreadyRead: [NamePattern: UInt64] = [:]
  ) {
    self.alreadyRead = alreadyRead
    self.tally = tally
    self.reader = reader
    self.isPattern = isPattern
    self.registration = registration
    beforeState = registration.flatMap { $0.positions.didOpen(self, under: $0.key) }
    tally?.open[ObjectIdentifier(self)] = self
  }

  var isLoading: Bool { reader.isLoading }

  var isState: Bool { reader.isState }

  var lag: Int { reader.lag }

  var key: SourcePositions.Key? { registration?.key }

  var progress: SourcePositions.Progress? {
    registration.map {
      SourcePositions.Progress(key: $0.key, end: reader.bookmark, beforeState: beforeState)
    }
  }

  var bookmark: String { SourcePlace(reader.bookmark, alreadyRead: alreadyRead).description }

  func next(demand: Bool) -> SubjectEvent? {
    while let reading = reader.next(demand: demand ? 1 : 0) {
      switch reading {
      case .record(let record, let page):
        if let event = take(record, in: page) { return event }
      case .page(let page):
        if let event = take(page.records[0], in: page) { return event }
      case .signal(let signal, _):
        return .signal(signal)
      case .end(let ending, _, let sequence):
        if !isPattern { return .signal(.completion(Completion(ending)), sequence: sequence) }
      }
    }
    return nil
  }

  func takeValues(_ body: (Publication) -> Bool) {
    guard alreadyRead.isEmpty, !reader.isState else { return }
    reader.takeRecords { page, indices in
      let last = indices.first { !body(Publication(at: $0, in: page)) }
      let end = last.map { $0 + 1 } ?? indices.upperBound
      tally?.taken += end - indices.lowerBound
      return end
    }
  }

  func takeUntoldGap() -> Signal? {
    guard case .signal(let gap, _) = reader.takeUntoldGap() else { return nil }
    return gap
  }

  /// Returns `nil` for a value that a source whose place this one took had read already.
  private func take(_ record: Log.Record, in page: Page) -> SubjectEvent? {
    if !alreadyRead.isEmpty {
      alreadyRead = alreadyRead.filter { $0.value >= record.sequence }
      if alreadyRead.keys.contains(where: { $0.matches(page.subject) }) { return nil }
    }
    if registration != nil {
      beforeState = reader.isState ? .subject(page.position(before: record)) : nil
    }
    tally?.taken += 1
    return .value(Publication(record, in: page))
  }

  func cancel() {
    registration?.positions.willClose(self)
    tally?.open[ObjectIdentifier(self)] = nil
    reader.close()
  }
}

extension Publication {
  init(at index: Int, in page: Page) {
    let entry = page.records.entries[index]
    self.init(
      bytes: page.records.value(at: index), subject: page.subject,
      time: page.date(ofRecordAt: index), sequence: entry.sequence, hops: entry.provenance.hops)
  }

  init(_ record: Record, in page: Page) {
    self.init(
      bytes: record.bytes, subject: page.subject, time: page.date(of: record),
      sequence: record.sequence,
      hops: record.provenance.hops)
  }
}

/// How the sources of a durable run are doing, inner ones included.
final class SourceTally {
  fileprivate var open: [ObjectIdentifier: RunSource] = [:]
  /// How many values they have handed to the run.
  fileprivate(set) var taken = 0

  /// How many values wait in them.
  var lag: Int { open.values.reduce(0) { $0.saturatingAdding($1.lag) } }
}
