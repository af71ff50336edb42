import Core
import Log

/// Finds offsets in one log. What only the store can tell it notes as a question, and answers
/// wrongly meanwhile, so whatever is worked out with it counts only once no question is open.
struct OffsetLookup {
  let subject: Subject
  private(set) var question: Search?
  private var answers: [Threshold: Int] = [:]

  init(of subject: Subject) { self.subject = subject }

  /// The first offset with a later sequence, unless that is lost with the records that were shed.
  mutating func offset(after sequence: UInt64) -> Int? {
    if sequence <= subject.creationSequence { return 0 }
    if sequence < subject.log.head.sequence { return nil }
    if sequence >= subject.log.tail.sequence { return subject.log.end }
    return offset(reaching: Threshold(sequence: sequence + 1))
  }

  /// The first offset of that time or later, unless that is lost with the records that were shed.
  mutating func offset(since time: Timestamp) -> Int? {
    subject.log.head.time >= time ? nil : offset(reaching: Threshold(time: time))
  }

  mutating func answer(with found: LookupResult?) {
    guard let question = question.take() else { return }
    answers[question.threshold] = found?.mark.offset ?? 0
  }

  private mutating func offset(reaching threshold: Threshold) -> Int {
    if let offset = subject.log.offset(reaching: threshold) { return offset }
    if let offset = answers[threshold] { return max(offset, subject.log.start) }
    question = question ?? subject.search(for: threshold)
    return subject.log.start
  }
}
