import Core
import JSON
import Log
import Streams
import Subjects

/// Hands a run the records of a reader one at a time, so that it takes no more than it wants.
final class RunSource: SubjectReader {
  typealias LastValue = (sequence: UInt64, before: Bookmark)
  typealias OnClose = (_ end: Bookmark, LastValue?) -> Void

  private let reader: any Reader
  private let isPattern: Bool
  private let onClose: OnClose?
  private var last: LastValue?

  init(_ reader: any Reader, isPattern: Bool, onClose: OnClose?) {
    self.reader = reader
    self.isPattern = isPattern
    self.onClose = onClose
  }

  var bookmark: String {
    var text: [UInt8] = []
    reader.bookmark.write(to: &text)
    return String(utf8: text)
  }

  func next(demand: Bool) -> SubjectEvent? {
    let before = isPattern && onClose != nil ? reader.bookmark : nil
    while let reading = reader.next(demand: demand ? 1 : 0) {
      switch reading {
      case .page(let page):
        last = (page.records[0].sequence, before ?? .subject(page.start))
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
    onClose?(reader.bookmark, last)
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
