import Core
import JSON
import Log
import Signals
import Streams
import Subjects

/// The values of logs, just as they were written.
final class SubjectFeed: Feed {
  enum Kind {
    case subject
    /// All that match some patterns. Each ends by itself, and an id depends on more than its record.
    case subjects
    indirect case log(of: PipelineInstance)
  }

  private let reader: any Reader
  private let kind: Kind
  private let pages: PageBatches

  init(_ reader: any Reader, as kind: Kind, pages: PageBatches) {
    self.reader = reader
    self.kind = kind
    self.pages = pages
  }

  var position: EventID { id(at: reader.bookmark) }
  var lag: Int? { reader.lag }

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
    if case .log(let instance) = kind { instance.id(at: bookmark) } else { .subjects(bookmark) }
  }

  private func name(of subject: Name?) -> StreamName {
    if case .log(let instance) = kind {
      StreamName(pipeline: instance.name)
    } else {
      StreamName(subject: subject)
    }
  }

  private func batch(for page: Page) -> Batch {
    if case .subjects = kind {
      return Batch(
        page.records.map { Batch.Value(bytes: $0.bytes, id: position, time: page.date(of: $0)) },
        from: name(of: page.subject))
    }
    return pages.batch(for: page) {
      if case .subject = kind { return Batch(page) }
      let values = page.records.map {
        Batch.Value(
          bytes: $0.bytes, id: id(at: .subject(page.position(after: $0))), time: page.date(of: $0))
      }
      return Batch(values, from: name(of: page.subject))
    }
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
