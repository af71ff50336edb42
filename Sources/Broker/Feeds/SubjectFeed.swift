import Core
import JSON
import Log
import Signals
import Streams
import Subjects

/// The values of logs, just as they were written.
final class SubjectFeed: Feed {
  enum Kind {
    case subject(PageBatches)
    /// All that match some patterns. Each ends by itself, and an id depends on more than its record.
    case subjects
    indirect case log(of: PipelineInstance, PageBatches)
  }

  private let reader: any Reader
  private let kind: Kind

  init(_ reader: any Reader, as kind: Kind) {
    self.reader = reader
    self.kind = kind
  }

  var position: EventID { id(at: reader.bookmark) }
  var lag: Int? { reader.lag }
  var namedSubjects: [Name] { reader.namedSubjects }

  func next(demand: Int) -> FeedEvent? { reader.next(demand: demand).map(event) }
  func takeUntoldGap() -> FeedEvent? { reader.takeUntoldGap().map(event) }
  func trimWithoutDemand() { reader.trimWithoutDemand() }
  func close() { reader.close() }

  private func event(for reading: Reading) -> FeedEvent {
    switch reading {
    case .page(let page): .values(batch(for: page))
    case .record(let record, let page): .values(batch(for: page.part(holding: record)))
    case .signal(.completion(let completion), let subject): end(of: subject, with: completion)
    case .signal(let signal, let subject): .signal(signal, name(of: subject))
    case .end(let ending, let subject, _): end(of: subject, with: Completion(ending))
    }
  }

  private func id(at bookmark: Bookmark) -> EventID {
    if case .log(let instance, _) = kind { instance.id(at: bookmark) } else { .subjects(bookmark) }
  }

  private func name(of subject: Name?) -> StreamName {
    if case .log(let instance, _) = kind {
      StreamName(pipeline: instance.name)
    } else {
      StreamName(subject: subject)
    }
  }

  private func batch(for page: Page) -> Batch {
    switch kind {
    case .subject(let pages):
      pages.batch(for: page) { Batch(page) }
    case .subjects:
      batch(for: page) { _ in position }
    case .log(_, let pages):
      pages.batch(for: page) { batch(for: page) { id(at: .subject(page.position(after: $0))) } }
    }
  }

  private func batch(for page: Page, id: (Record) -> EventID) -> Batch {
    let values = page.records.map {
      Batch.Value(bytes: $0.bytes, id: id($0), time: page.date(of: $0))
    }
    return Batch(values, from: name(of: page.subject))
  }

  private func end(of subject: Name?, with completion: Completion) -> FeedEvent {
    if case .subjects = kind, subject != nil { return .streamEnd(completion, name(of: subject)) }
    return .signal(.completion(completion), name(of: subject))
  }
}

/// Keeps the batch of the last page, for the loop's other subscribers that read it.
final class PageBatches {
  private var last: (page: Page, batch: Batch)?

  func batch(for page: Page, orMake make: () -> Batch) -> Batch {
    if let last, last.page === page { return last.batch }
    let batch = make()
    last = (page, batch)
    return batch
  }
}
