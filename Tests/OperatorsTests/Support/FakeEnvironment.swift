import Core
import JSON
import Signals
import Streams
import TestSupport

/// Passthrough subjects that keep everything, on a virtual clock.
final class FakeEnvironment: Environment {
  final class Reader: SubjectReader {
    let subject: String
    let number: Int
    let wake: () -> Void
    var events = Deque<SubjectEvent>()
    /// The demand of each call of `next`.
    private(set) var demands: [Bool] = []
    private(set) var isCancelled = false
    let isLoading = false
    let isState = false

    init(subject: String, number: Int, wake: @escaping () -> Void) {
      self.number = number
      self.subject = subject
      self.wake = wake
    }

    func next(demand: Bool) -> SubjectEvent? {
      demands.append(demand)
      if case .value = events.first, !demand { return nil }
      return events.popFirst()
    }

    /// It resumes with what it had yet to read, since it is its own log.
    var bookmark: String { String(number) }

    func cancel() { isCancelled = true }
  }

  private final class Room: PresenceReader {
    private var untold: [UserID]

    init(untold: [UserID]) { self.untold = untold }

    func next(limit: Int) -> [PresenceEvent] {
      defer { untold = Array(untold.dropFirst(limit)) }
      return untold.prefix(limit).map(PresenceEvent.join)
    }

    func cancel() {}
  }

  let clock = VirtualClock()
  let loop: Loop
  var limits = Limits()
  /// While this is set nothing is published, as if the process had died.
  var isDown = false
  /// The time of a publish that readers have yet to be sent.
  var committingSince: Timestamp?
  private(set) var sequence: UInt64 = 0
  private(set) var readers: [Reader] = []
  private(set) var logged: [String] = []
  lazy var outbound: any Outbound = ScriptedOutbound(on: loop)
  private var completions: [String: SubjectEvent] = [:]
  private var newest: [Name: [UInt8]] = [:]
  private var generator = SeededRandom(seed: 0)

  init() { loop = clock.makeLoop() }

  /// Whether no timer is set and no reader is open.
  var isQuiet: Bool { loop.nextDeadline == nil && readers.allSatisfy(\.isCancelled) }

  func refreshSequence() {}

  func random() -> Double { .random(in: 0..<1, using: &generator) }

  let memory = MemoryAccount()

  var isDurable = false
  private(set) var missed = 0

  func countMissedValue() { missed += 1 }

  func settledDate(needing needed: Timestamp?) -> Timestamp { committingSince ?? clock.date }

  func newestValue(of subject: Name, then completion: (Result<[UInt8]?, StreamError>) -> Void) {
    completion(.success(newest[subject]))
  }

  func awaitCommit(afterPublishingTo subject: Name, suspend: () -> () -> Void) {}

  /// Two users are in the subject `lobby` all the time, and nobody is anywhere else.
  func watchPresence(of subject: Name, knowing known: Set<UserID>, wake: () -> Void)
    -> any PresenceReader
  {
    let present = subject.description == "lobby" ? ["ann", "bob"].compactMap(UserID.init) : []
    return Room(untold: present.filter { !known.contains($0) })
  }

  func read(_ query: LogQuery, wake: @escaping () -> Void) -> any SubjectReader {
    let name =
      switch query.address {
      case .subjects(let pattern): pattern.description
      case .pipeline(let name, _): "pipeline \(name)"
      }
    let resume = query.resume?.formerAddress == nil ? query.resume?.bookmark : nil
    return open(name, after: resume, wake: wake)
  }

  private func open(_ subject: String, after bookmark: String?, wake: @escaping () -> Void)
    -> Reader
  {
    let reader = Reader(subject: subject, number: readers.count, wake: wake)
    if let earlier = bookmark.flatMap({ Int($0) }), readers.indices.contains(earlier) {
      reader.events = readers[earlier].events
    } else if let completion = completions[subject] {
      reader.events.append(completion)
    }
    readers.append(reader)
    return reader
  }

  func publish(_ assignment: Assignment, then completion: @escaping (Assignment.Outcome) -> Void)
    -> Assignment.Ticket
  {
    guard !isDown else { return Assignment.Ticket(isWaitingForRoom: true) }
    let isOpen = completions[assignment.subject.description] == nil
    switch assignment.content {
    case .value(let bytes, let hops) where isOpen:
      publish(bytes, to: assignment.subject, hops: hops)
    case .completion(let ending): complete(assignment.subject, with: ending)
    case .value: break
    }
    LoopBound(completion, on: loop).send { $0(isOpen ? .published : .completed) }
    return Assignment.Ticket(isWaitingForRoom: false)
  }

  func log(_ message: String, isError: Bool) { logged.append(message) }

  func publication(_ bytes: [UInt8], to subject: Name, hops: Int = 0) -> Publication {
    sequence += 1
    return Publication(
      bytes: bytes, subject: subject, time: clock.date, sequence: sequence, hops: hops)
  }

  func publish(_ bytes: [UInt8], to subject: Name, hops: Int = 0) {
    newest[subject] = bytes
    send(.value(publication(bytes, to: subject, hops: hops)), to: subject)
  }

  func complete(_ subject: Name, with completion: Completion) {
    guard completions[subject.description] == nil else { return }
    sequence += 1
    let event = SubjectEvent.signal(.completion(completion), sequence: sequence)
    send(event, to: subject)
    completions[subject.description] = event
  }

  func send(_ event: SubjectEvent, to subject: Name) {
    for reader in readers where reader.subject == subject.description && !reader.isCancelled {
      reader.events.append(event)
      reader.wake()
    }
  }
}
