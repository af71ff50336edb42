import Core
import JSON
import Log
import Streams
import Subjects

/// The world as the runs on one loop see it.
final class RunEnvironment: Environment {
  let limits: Limits
  private let subjects: SubjectPort
  private let services: Services

  init(subjects: SubjectPort, limits: Limits, services: Services) {
    self.services = services
    self.subjects = subjects
    self.limits = limits
  }

  var loop: Loop { subjects.loop }
  var sequence: UInt64 { subjects.sequence }

  var outbound: any Outbound { services.outbound }

  func random() -> Double { services.random() }

  func log(_ message: String, isError: Bool) { services.log(message, isError) }

  func publish(
    _ assignment: Assignment, then completion: @escaping (Assignment.Outcome) -> Void
  ) -> () -> Void {
    var change = Change(to: assignment.subject)
    switch assignment.content {
    case .value(let bytes, let hops):
      (change.values, change.hops) = (ValueBatch(bytes), UInt8(clamping: hops))
    case .completion(let ending): change.ending = Ending(ending)
    }
    let submission = subjects.submit(change) { [services] result in
      let outcome = Assignment.Outcome(result, for: assignment.subject)
      if case .published = outcome { services.didPublish(assignment) }
      completion(outcome)
    }
    return { [subjects] in subjects.withdraw(submission) }
  }

  func read(
    shared pipeline: Name, parameters: JSON.Object, resume: String?, wake: @escaping () -> Void
  ) throws(StreamError) -> any SubjectReader {
    throw .pipelineDeleted
  }

  func read(_ query: SubjectQuery, wake: @escaping () -> Void) throws(StreamError)
    -> any SubjectReader
  {
    do {
      let reader = try reader(for: query, after: query.resume.flatMap(Bookmark.init), wake: wake)
      return Source(reader, isPattern: query.pattern.name == nil)
    } catch {
      throw StreamError(
        code: "limit", message: "There is no room for the subject \(query.pattern).")
    }
  }

  func reader(
    for query: SubjectQuery, after bookmark: Bookmark? = nil, wake: @escaping () -> Void
  ) throws(Refusal) -> any Reader {
    if let name = query.pattern.name {
      return try subjects.read(name, options: query.options, after: bookmark, wake: wake)
    }
    return try subjects.read(
      [query.pattern], options: query.options, after: bookmark,
      maxBookmarkLength: PipelinePosition.maxBookmarkLength, wake: wake)
  }

  /// Hands a run the records of a reader one at a time, so that it takes no more than it wants.
  private final class Source: SubjectReader {
    private let reader: any Reader
    private let isPattern: Bool

    init(_ reader: any Reader, isPattern: Bool) {
      self.reader = reader
      self.isPattern = isPattern
    }

    func next(demand: Bool) -> SubjectEvent? {
      while let reading = reader.next(demand: demand ? 1 : 0) {
        switch reading {
        case .page(let page):
          return .value(Publication(page.records[0], in: page))
        case .gap(let missed, let subject):
          return .gap(missed: missed, subject: subject)
        case .reset(let reason, _):
          return .reset(reason: reason.rawValue)
        case .overflow(let subject):
          return .completed(.failure(.overflow(of: subject)), sequence: 0)
        case .end(let ending, _, let sequence):
          if !isPattern { return .completed(Completion(ending), sequence: sequence) }
        }
      }
      return nil
    }

    var bookmark: String {
      var text: [UInt8] = []
      reader.bookmark.write(to: &text)
      return String(utf8: text)
    }

    func cancel() { reader.close() }
  }
}

extension Publication {
  init(_ record: Record, in page: Page) {
    self.init(
      bytes: record.bytes, subject: page.subject, time: record.time, sequence: record.sequence,
      hops: Int(record.hops))
  }
}

extension Assignment.Outcome {
  fileprivate init(_ result: Submission.Outcome, for subject: Name) {
    switch result {
    case .success: self = .published
    case .failure(.completed): self = .completed
    case .failure(.unavailable(let error)):
      self = .refused(
        StreamError(code: "unavailable", message: "Storage failed: \(error.message)."))
    case .failure:
      self = .refused(
        StreamError(code: "limit", message: "There is no room in or for the subject \(subject)."))
    }
  }
}
