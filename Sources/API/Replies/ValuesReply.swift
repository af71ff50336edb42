import Broker
import Core
import JSON
import Log
import Subjects

/// A page of the values that a log retains, read from the log as the client takes them.
///
/// The values of a page are always consecutive. If the next one is shed while the client is slow, or
/// the subject goes, the page ends there with a `next`, and the request for that is told what happened.
///
/// The JSON is written by hand, so that each value keeps the bytes that were published.
final class ValuesReply: ReplySource {
  /// The subject that holds the values, and how a position in it becomes the id that clients see.
  typealias Source = (subject: Name, id: (Position) -> EventID)

  private let log: Source
  private let start: ReadOptions.Start?
  /// If true, each value is an object, and its members are written into the item itself rather than
  /// under `value`.
  private let inlinesMembers: Bool
  private let reader: HistoryReader
  private let memory: ReplyMemory
  private var remainingCount: Int
  private var remainingWeight: Int
  /// The place after the last value that was written.
  private var last: Position?
  /// The members that say what came before the first value.
  private var notes = ""

  init(
    of log: Source, from start: ReadOptions.Start?, limit: Int, maxWeight: Int,
    inliningMembers: Bool, reader: HistoryReader, memory: ReplyMemory
  ) {
    self.log = log
    self.start = start
    self.reader = reader
    self.memory = memory
    inlinesMembers = inliningMembers
    remainingCount = limit
    remainingWeight = maxWeight
  }

  func next(then completion: @escaping (ReplyStep) -> Void) {
    // With a limit of 0, the reader still says whether more values follow.
    reader.withPageSize(min(ReplyPart.targetSize, remainingWeight)).values(
      of: log.subject, from: last.map(ReadOptions.Start.after) ?? start, limit: remainingCount
    ) { [self] result in
      completion(last == nil ? firstStep(with: result) : laterStep(with: result))
    }
  }

  private func firstStep(with result: Result<History, Refusal>) -> ReplyStep {
    switch result {
    case .failure(let refusal):
      return .failed(refusal)
    case .success(let history):
      notes = history.missed > 0 ? ",\"missed\":\(history.missed)" : ""
      if history.didRestart { notes += ",\"reset\":\"restarted\"" }
      return step(adding: history, to: Array("{\"items\":[".utf8))
    }
  }

  private func laterStep(with result: Result<History, Refusal>) -> ReplyStep {
    guard case .success(let history) = result, history.missed == 0, !history.didRestart,
      history.page.map({ $0.weight <= remainingWeight }) ?? true
    else { return lastStep(closing: [], hasMore: true) }
    return step(adding: history, to: [])
  }

  private func step(adding history: History, to text: [UInt8]) -> ReplyStep {
    guard let page = history.page else { return lastStep(closing: text, hasMore: history.hasMore) }
    var part = ReplyPart(text: text)
    let records = page.records
    if records.count == 1, page.weight > ReplyPart.targetSize {
      guard let buffer = memory.admit(content(of: records[0])) else { return .needsMemory }
      part.large = buffer
    }
    for record in records {
      openItem(for: record, of: page, in: &part.text)
      if part.large == nil { part.text += content(of: record) }
    }
    remainingCount -= records.count
    remainingWeight -= page.weight
    guard part.large == nil else { return .part(part) }
    let isComplete = !history.hasMore || remainingCount == 0
    return isComplete ? lastStep(closing: part.text, hasMore: history.hasMore) : .part(part)
  }

  /// An item is closed by whatever follows it, since a large value has to be the last of its part.
  private func openItem(for record: Record, of page: Page, in text: inout [UInt8]) {
    let position = page.position(after: record)
    text.append(ascii: last == nil ? "{\"id\":\"" : "},{\"id\":\"")
    log.id(position).write(to: &text)
    text.append(ascii: "\",\"time\":")
    JSON(page.date(of: record).seconds).write(to: &text)
    text.append(ascii: inlinesMembers ? "," : ",\"value\":")
    last = position
  }

  private func content(of record: Record) -> [UInt8] {
    inlinesMembers ? Array(record.bytes.dropFirst().dropLast()) : record.bytes
  }

  private func lastStep(closing text: [UInt8], hasMore: Bool) -> ReplyStep {
    var text = text
    text.append(ascii: last == nil ? "],\"next\":" : "}],\"next\":")
    if hasMore, let last {
      text.append(ascii: "\"")
      log.id(last).write(to: &text)
      text.append(ascii: "\"")
    } else {
      text.append(ascii: "null")
    }
    text += "\(notes)}\n".utf8
    return .last(ReplyPart(text: text))
  }
}
