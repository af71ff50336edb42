import Core
import JSON
import Log
import Streams
import Subjects

/// Hands a run the records of a reader one at a time, so that it takes no more than it wants.
final class RunSource: SubjectReader {
  /// What keeps an `always` run's place in this log.
  typealias Keeper = (places: Places, key: Places.Key, isState: Bool)

  private let reader: any Reader
  private let isPattern: Bool
  private let keeper: Keeper?
  private var last: Places.LastValue?

  init(_ reader: any Reader, isPattern: Bool, keeper: Keeper?) {
    self.reader = reader
    self.isPattern = isPattern
    self.keeper = keeper
    last = keeper.flatMap { $0.places.didOpen(self, under: $0.key) }
  }

  var isLoading: Bool { reader.isLoading }

  var progress: Places.Progress? {
    keeper.map {
      Places.Progress(key: $0.key, end: reader.bookmark, last: last, isState: $0.isState)
    }
  }

  var bookmark: String { reader.bookmark.description }

  func next(demand: Bool) -> SubjectEvent? {
    let before = isPattern && keeper != nil ? reader.bookmark : nil
    while let reading = reader.next(demand: demand ? 1 : 0) {
      switch reading {
      case .page(let page):
        last = (page.sequence(at: 0), before ?? .subject(page.start))
        return .value(Publication(page.records[0], in: page))
      case .gap(let missed, let subject):
        return .gap(missed: missed, subject: subject.isPrivate ? nil : subject)
      case .note(.gap(let missed, let subject)):
        return .gap(missed: missed, subject: subject)
      case .reset(let reason, _):
        return .reset(reason: reason.rawValue)
      case .note(.reset(let reason)):
        return .reset(reason: reason)
      case .note(.warning(let error, _)):
        return .warning(StreamError(normalizing: JSON(minified: error)))
      case .overflow(let subject):
        return .completed(.failure(.overflow(of: subject)), sequence: 0)
      case .end(let ending, _, let sequence):
        if !isPattern { return .completed(Completion(ending), sequence: sequence) }
      }
    }
    return nil
  }

  func cancel() {
    keeper?.places.willClose(self)
    reader.close()
  }
}

extension Publication {
  init(_ record: Record, in page: Page) {
    self.init(
      bytes: record.bytes, subject: page.subject, time: record.time, sequence: record.sequence,
      hops: Int(record.hops))
  }
}
