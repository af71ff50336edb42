import Core
import JSON
import Log
import Operators
import Signals
package import Streams
import Subjects

/// The world as the runs on one loop see it.
final class RunEnvironment: Environment {
  /// What makes an `always` run count each value once.
  struct Durability {
    let reader: DurableReader
    let assignments: AssignmentBatch
    let sources = SourceTally()
  }

  let context: LoopContext
  /// Only a shared run has them.
  private let positions: SourcePositions?
  var durability: Durability?
  /// Set for a shared run, whose calls in flight are reported.
  var calls: CallTracker?
  /// All that a durable run's sources could read.
  var subjectsRead: [NamePattern] = []
  /// Set for a run under a cluster's lease.
  var fence: Fence?
  /// Set for a run whose subscriber is a log that takes everything.
  var hasEndlessDemand = false
  /// What the run has read, or `nil` if it subscribes on account of values, and so may read anything.
  private var patternsRead: Set<NamePattern>? = []

  init(context: LoopContext, positions: SourcePositions? = nil) {
    self.context = context
    self.positions = positions
  }

  private var subjects: SubjectPort { context.subjects }
  var services: Services { context.services }
  var limits: Limits { context.limits }
  var memory: MemoryAccount { context.broker.subjects.memory }
  var loop: Loop { subjects.loop }
  var sequence: UInt64 { subjects.views.sequence }
  var outbound: any Outbound { calls ?? services.outbound }
  var isDurable: Bool { durability != nil }

  func refreshSequence() { subjects.views.refresh() }

  func random() -> Double { services.random() }

  func settledDate(needing needed: Timestamp?) -> Timestamp {
    subjects.views.refresh(needing: needed)
  }

  func newestValue(
    of subject: Name, then completion: @escaping (Result<[UInt8]?, StreamError>) -> Void
  ) {
    // The run may look up anything, so each of its publishes has to be committed before it goes on.
    patternsRead = nil
    if let own = durability?.assignments.uncommittedValue(of: subject) {
      return completion(.success(own))
    }
    subjects.history.newestValue(of: subject) { result in
      if case .failure(.unavailable(let error)) = result {
        let message = "Storage failed: \(error.message)."
        return completion(.failure(StreamError(code: "unavailable", message: message)))
      }
      completion(.success((try? result.get())?.page?.records.value(at: 0)))
    }
  }

  func log(_ message: String, isError: Bool) { services.log(message, isError) }

  func countMissedValue() { subjects.views.countMissed(1) }

  func publish(
    _ assignment: Assignment, then completion: @escaping (Assignment.Outcome) -> Void
  ) -> Assignment.Ticket {
    // An operator may build an array as large as its run, but a subject's values have their limit.
    if case .value(let bytes, _) = assignment.content, bytes.count > limits.value {
      let message =
        "The value is over the \(limits.value.byteSizeDescription) that a subject takes."
      return Assignment.Ticket(outcome: .refused(StreamError(code: "limit", message: message)))
    }
    if let error = typeError(in: assignment) { return Assignment.Ticket(outcome: .refused(error)) }
    if let durability { return durability.assignments.add(assignment, then: completion) }
    var change = Change(assignment)
    if let fence { change.extras.fence = fence }
    let attempt = Attempt(change, on: subjects, retries: fence != nil) { [services] result in
      if case .failure(let refusal) = result {
        return completion(Assignment.Outcome(refusal, by: assignment.subject))
      }
      services.didPublish(assignment)
      completion(.published)
    }
    var ticket = Assignment.Ticket(isWaitingForRoom: attempt.isHeldUp, withdraw: attempt.withdraw)
    ticket.allowsMore = !attempt.isHeldUp && allowsBatches(to: assignment.subject)
    return ticket
  }

  func awaitCommit(afterPublishingTo subject: Name, suspend: () -> () -> Void) {
    guard let durability, subjectsRead.contains(where: { $0.matches(subject) }) else { return }
    durability.assignments.afterCommit(suspend())
  }

  func read(_ query: LogQuery, wake: @escaping () -> Void) throws(StreamError) -> any SubjectReader
  {
    let key = query.site.map { SourcePositions.Key(log: query.address.description, site: $0) }
    var options = query.options
    options.resumesExactly = true
    options.readsAhead = true
    let place = place(for: query, key: key)
    var bookmark = place?.bookmark
    if bookmark == nil, let start = key.flatMap({ positions?.start(for: $0) }) {
      options.conflatesDespiteStart = options.from == nil
      options.from = start
      // An id is of one log, but its place in the order of publishing holds for all.
      if case .after(let position) = start { bookmark = Bookmark(after: position) }
    }
    let registration = key.flatMap { key in
      positions.map { RunSource.Registration(positions: $0, key: key) }
    }
    switch query.address {
    case .subjects(let pattern):
      if key == nil { patternsRead = nil }
      if hasEndlessDemand { patternsRead?.insert(pattern) }
      let subjects = [SubjectQuery(pattern: pattern, options: options)]
      guard let reader = try? reader(for: subjects, after: bookmark, wake: wake) else {
        throw StreamError(
          code: "limit", message: "There is no room for the subject.", subject: pattern)
      }
      return RunSource(
        reader, isPattern: pattern.name == nil, registration: registration,
        tally: durability?.sources,
        alreadyRead: place?.alreadyRead ?? [:])
    case .pipeline(let name, let parameters):
      let reader = try FollowingReader(
        of: name, parameters: parameters.object ?? [:], options: options, after: bookmark,
        for: durability?.reader, context: context, wake: wake)
      return RunSource(
        reader, isPattern: false, registration: registration, tally: durability?.sources)
    }
  }

  func watchPresence(of subject: Name, knowing known: Set<UserID>, wake: @escaping () -> Void)
    -> any PresenceReader
  {
    PresenceCursor(of: subject, knowing: known, in: context, wake: wake)
  }

  /// One reader of all these, in the order of publishing.
  func reader(
    for queries: [SubjectQuery], isMerge: Bool = false, after bookmark: Bookmark? = nil,
    wake: @escaping () -> Void
  ) throws(Refusal) -> any Reader {
    if !isMerge, let name = queries[0].pattern.name {
      return try subjects.readers.open(
        name, options: queries[0].options, after: bookmark, for: durability?.reader, wake: wake)
    }
    return try subjects.readers.open(
      PatternSelection(
        queries.map { PatternSelection.Stream($0.pattern, options: $0.options) },
        takesOneAhead: isMerge),
      after: bookmark, maxBookmarkLength: PipelinePosition.maxBookmarkLength,
      for: durability?.reader, wake: wake)
  }

  private func typeError(in assignment: Assignment) -> StreamError? {
    guard case .value(let bytes, _) = assignment.content,
      let type = context.types.type(of: assignment.subject)
    else { return nil }
    do {
      try type.check(JSON(minified: bytes))
      return nil
    } catch {
      let message = "The value does not have the subject's type. \(error.message)"
      return StreamError(code: "wrong_type", message: message, subject: assignment.subject)
        .at(path: error.path)
    }
  }

  /// Not if the run might read them back, or if a batch could overfill the subject.
  private func allowsBatches(to subject: Name) -> Bool {
    guard hasEndlessDemand, subjects.hub.isPersistent,
      patternsRead?.allSatisfy({ !$0.matches(subject) }) == true,
      let settings = subjects.directory.status(of: subject)?.settings
    else { return false }
    return settings.isDurable && settings.whenFull == .dropOldest
      && settings.retention.values >= 1024 && settings.retention.bytes >= 2 * limits.value
  }

  /// `nil` for a source that is new, and so begins by its own rule.
  private func place(for query: LogQuery, key: SourcePositions.Key?) -> SourcePlace? {
    let saved = query.resume.flatMap { SourcePlace($0.bookmark) }
    if var place = saved, let resume = query.resume, resume.formerAddress == nil {
      if resume.passing > 0 {
        place.bookmark = subjects.readers.bookmark(place.bookmark, passing: resume.passing)
      }
      return place
    }
    if let bookmark = key.flatMap({ positions?.take(for: $0) }) { return SourcePlace(bookmark) }
    // An edit may have widened, narrowed, split or joined the sources that read these subjects.
    guard case .subjects(let pattern) = query.address else { return nil }
    var former = key == nil ? [] : positions?.unclaimed(overlapping: pattern) ?? []
    if former.isEmpty, let saved, case .subjects(let old) = query.resume?.formerAddress,
      old.overlaps(pattern)
    {
      former = [(old, saved.bookmark)]
    }
    return SourcePlace(succeeding: former, by: subjects.readers)
  }
}

extension Change {
  package init(_ assignment: Assignment) {
    self.init(to: assignment.subject)
    switch assignment.content {
    case .value(let bytes, let hops):
      values = ValueBatch(bytes)
      extras.provenances = [Provenance(hops: hops)]
    case .completion(let completion): extras.ending = Ending(completion)
    }
  }
}

extension Assignment.Outcome {
  init(_ refusal: Refusal, by subject: Name) {
    switch refusal {
    case .completed: self = .completed
    case .unavailable(let error):
      self = .refused(
        StreamError(code: "unavailable", message: "Storage failed: \(error.message)."))
    case .shuttingDown:
      self = .refused(StreamError(code: "unavailable", message: "Weir is shutting down."))
    default:
      self = .refused(
        StreamError(
          code: "limit", message: "There is no room in or for the subject.", subject: subject))
    }
  }
}
