import Core
import JSON
import Log
import Streams
import Subjects

/// The world as the runs on one loop see it.
final class RunEnvironment: Environment {
  private unowned let port: BrokerPort
  /// Only a shared run has them.
  private let places: Places?
  /// Set for a run that is to outlive a crash.
  var escrow: Escrow?
  /// Set for a run under a cluster's lease.
  var fence: Fence?
  /// Set for a run whose subscriber is a log that takes everything.
  var hasEndlessDemand = false
  /// What the run has read, or `nil` if it subscribes on account of values, and so may read anything.
  private var patternsRead: Set<NamePattern>? = []

  init(port: BrokerPort, places: Places? = nil) {
    self.port = port
    self.places = places
  }

  private var subjects: SubjectPort { port.subjects }
  var services: Services { port.services }
  var limits: Limits { port.broker.limits }
  var runMemory: Gauge { port.broker.subjects.runMemory }
  var loop: Loop { subjects.loop }
  var sequence: UInt64 { subjects.sequence }

  var outbound: any Outbound { services.outbound }

  func random() -> Double { services.random() }

  func log(_ message: String, isError: Bool) { services.log(message, isError) }

  func publish(
    _ assignment: Assignment, then completion: @escaping (Assignment.Outcome) -> Void
  ) -> Assignment.Ticket {
    // An operator may build an array as large as its run, but a subject's values have their limit.
    if case .value(let bytes, _) = assignment.content, bytes.count > limits.value {
      let message =
        "The value is over the \(limits.value.byteSizeDescription) that a subject takes."
      LoopBound(completion, on: loop).send {
        $0(.refused(StreamError(code: "limit", message: message)))
      }
      return Assignment.Ticket(isWaitingForRoom: false)
    }
    var change = Change(assignment)
    if let fence { change.extras.fence = fence }
    let attempt = Attempt(change, on: subjects, retries: escrow != nil) {
      [services] result in
      let outcome = Assignment.Outcome(result, for: assignment.subject)
      if case .published = outcome { services.didPublish(assignment) }
      completion(outcome)
    }
    var ticket = Assignment.Ticket(isWaitingForRoom: attempt.isHeldUp, withdraw: attempt.withdraw)
    ticket.allowsMore = !attempt.isHeldUp && allowsBatches(to: assignment.subject)
    return ticket
  }

  /// Not if the run might read them back, or if a batch could overfill the subject.
  private func allowsBatches(to subject: Name) -> Bool {
    guard hasEndlessDemand, subjects.isPersistent,
      patternsRead?.allSatisfy({ !$0.matches(subject) }) == true,
      let settings = subjects.status(of: subject)?.settings
    else { return false }
    return settings.isDurable && settings.whenFull == .dropOldest
      && settings.retention.values >= 1024 && settings.retention.bytes >= 2 * limits.value
  }

  func read(
    shared pipeline: Name, parameters: JSON.Object, site: String?, resume: String?,
    wake: @escaping () -> Void
  ) throws(StreamError) -> any SubjectReader {
    let key = site.map {
      Places.Key(log: "pipeline \(pipeline) \(JSON.object(parameters))", site: $0)
    }
    let reader = try FollowingReader(
      of: pipeline, parameters: parameters, after: bookmark(resume, or: key), port: port, wake: wake
    )
    return source(for: reader, isPattern: false, under: key, of: nil)
  }

  func read(_ query: SubjectQuery, wake: @escaping () -> Void) throws(StreamError)
    -> any SubjectReader
  {
    let (name, key) = (
      query.pattern.name, query.site.map { Places.Key(log: query.pattern.description, site: $0) }
    )
    var query = query
    query.options.resumesExactly = true
    if key == nil { patternsRead = nil }
    if hasEndlessDemand { patternsRead?.insert(query.pattern) }
    do {
      let reader = try reader(for: query, after: bookmark(query.resume, or: key), wake: wake)
      return source(for: reader, isPattern: name == nil, under: key, of: name)
    } catch {
      throw StreamError(
        code: "limit", message: "There is no room for the subject.", subject: query.pattern)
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

  private func bookmark(_ resume: String?, or key: Places.Key?) -> Bookmark? {
    resume.flatMap(Bookmark.init) ?? key.flatMap { places?.take(for: $0) }
  }

  private func source(
    for reader: any Reader, isPattern: Bool, under key: Places.Key?, of subject: Name?
  ) -> RunSource {
    escrow.map(reader.deposit)
    guard let places, let key else { return RunSource(reader, isPattern: isPattern, keeper: nil) }
    let isState = subject.flatMap(subjects.status)?.settings.kind.isState ?? false
    return RunSource(reader, isPattern: isPattern, keeper: (places, key, isState))
  }
}

extension Change {
  init(_ assignment: Assignment) {
    self.init(to: assignment.subject)
    switch assignment.content {
    case .value(let bytes, let hops):
      (values, extras.hops) = (ValueBatch(bytes), [UInt8(clamping: hops)])
    case .completion(let completion): extras.ending = Ending(completion)
    }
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
        StreamError(
          code: "limit", message: "There is no room in or for the subject.", subject: subject))
    }
  }
}
