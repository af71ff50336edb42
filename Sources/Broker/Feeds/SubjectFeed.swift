import Core
import Log
import Streams
import Subjects

/// The values of one subject, or of all that match some patterns, just as they were published.
final class SubjectFeed: Feed {
  private let reader: any Reader
  /// `nil` for many subjects, where an id depends on more than its own record.
  private let pages: PageBatches?

  init(subject reader: any Reader, pages: PageBatches) {
    self.reader = reader
    self.pages = pages
  }

  init(subjects reader: any Reader) {
    self.reader = reader
    self.pages = nil
  }

  var position: EventID { .subjects(reader.bookmark) }

  func next(demand: Int) -> FeedEvent? {
    switch reader.next(demand: demand) {
    case nil:
      return nil
    case .page(let page):
      if let pages { return .values(pages.batch(for: page)) }
      let values = page.records.map { Batch.Value(bytes: $0.bytes, id: position) }
      return .values(Batch(values, from: StreamName(subject: page.subject)))
    case .gap(let missed, let subject):
      return .control(.gap(missed: missed), StreamName(subject: subject))
    case .reset(let reason, let subject):
      return .control(.reset(reason), StreamName(subject: subject))
    case .end(let ending, let subject, _):
      return end(of: subject, with: Completion(ending))
    case .overflow(let subject):
      return end(of: subject, with: .failure(.overflow(of: subject)))
    }
  }

  func hold() { reader.hold() }
  func close() { reader.close() }

  private func end(of subject: Name, with completion: Completion) -> FeedEvent {
    .control(
      pages == nil ? .end(completion) : .completion(completion), StreamName(subject: subject))
  }
}

/// Turns a page into a batch once for all of a loop's subscribers that read it.
final class PageBatches {
  private var last: (page: Page, batch: Batch)?

  func batch(for page: Page) -> Batch {
    if let last, last.page === page { return last.batch }
    let values = page.records.map {
      Batch.Value(bytes: $0.bytes, id: .subjects(.subject(page.position(after: $0))))
    }
    let batch = Batch(values, from: StreamName(subject: page.subject))
    last = (page, batch)
    return batch
  }
}
