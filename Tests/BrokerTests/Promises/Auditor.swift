import Broker
import Core
import JSON
import Signals
import Streams
import Subjects

/// Compares what one client reads, over all its connections, with what the store committed.
struct Auditor {
  /// What the client can tell of one name, from nothing but its events.
  private struct Account {
    /// The index, in the name's history, of the next value if none is missed.
    var due: Int
    var toldMissed = 0
    /// After a reset or a gap of unknown size, any later value may come next.
    var isExcused = false
    var hasOverflowed = false
    /// Whether this connection has had a value, and so is known to have been holding its place.
    var isHolding = false
    var openValue: JSON?
  }

  private unowned let simulation: Simulation
  private let options: ReadOptions
  private let label: String
  private var accounts: [String: Account] = [:]
  /// For each stream of the connection, the sequence and the part of its last value.
  private var lastSeen: [Name?: (UInt64, Int)] = [:]
  private var needsReset = false
  private var mayRepeatGaps = false
  private var transcript: [String] = []
  private(set) var hasCompleted = false

  init(in simulation: Simulation, options: ReadOptions, label: String) {
    self.simulation = simulation
    self.options = options
    self.label = label
  }

  /// Works out from the contract where a new subscriber begins in each subject.
  mutating func begin(reading subjects: [String], expectingReset: Bool) {
    (lastSeen, needsReset) = ([:], expectingReset)
    for subject in subjects {
      let status = simulation.world.port.subjects.directory.status(of: name(subject))
      let owed =
        switch (options.from, status?.settings.kind) {
        case (.start, _): status?.published ?? 0
        case (.last(let count), _), (nil, .replay(let count)): min(count, status?.retained ?? 0)
        case (nil, .currentValue) where status?.ending == nil: min(1, status?.retained ?? 0)
        default: 0
        }
      accounts[subject] = Account(due: simulation.count(of: subject) - owed)
    }
  }

  /// An id with little room may forget that a gap was told ahead of its turn.
  mutating func didConnect(mayRepeatGaps: Bool) {
    self.mayRepeatGaps = mayRepeatGaps
    transcript.append("connect")
    for subject in accounts.keys { accounts[subject]?.isHolding = false }
  }

  mutating func audit(_ event: Recorder.Event) {
    transcript.append(
      "\(event.summary) \(event.stream.subject?.description ?? "") \(event.id ?? "")")
    if hasCompleted { fault("an event followed the completion") }
    let subjects = event.stream.subject.map { [$0.description] } ?? Array(accounts.keys)
    switch event.content {
    case .value(let json):
      if needsReset { fault("a fresh run began without a reset") }
      audit(json["value"] ?? json, part: json["part"]?.int, in: event.stream.pipeline)
    case .signal(.gap(let missed, _)):
      audit(gapOf: missed, in: subjects[0])
    case .signal(.reset):
      simulation.note("reset")
      guard !needsReset else {
        needsReset = false
        return
      }
      if subjects.allSatisfy({ !simulation.deleted.contains($0) }) { fault("a reset had no cause") }
      for subject in subjects { accounts[subject]?.isExcused = true }
    case .end(let completion):
      simulation.note("end")
      let ended = event.stream.pipeline == nil ? subjects : [Simulation.subjects[0]]
      audit(completion, of: ended)
    case .signal(.completion(let completion)):
      hasCompleted = true
      if event.id.flatMap(EventID.init) != .completion { fault("a completion's id would resume") }
      audit(completion, of: subjects)
    case .signal(.warning), .trace:
      fault("a warning had no cause")
    }
  }

  /// With all the demand in the world, the client has had or been told of every value.
  func checkNothingIsOwed() {
    for (subject, account) in accounts
    where !hasCompleted && !account.isExcused && !account.hasOverflowed {
      let owed = simulation.count(of: subject) - account.due - account.toldMissed
      let wasEmptied =
        conflates(subject)
        && simulation.world.port.subjects.directory.status(of: name(subject))?.retained ?? 0 == 0
      if owed > 0, !wasEmptied { fault("\(owed) values of \(subject) never came") }
    }
  }

  private mutating func audit(_ value: JSON, part: Int?, in pipeline: Name?) {
    simulation.note("value")
    guard let (index, sequence) = simulation.place(of: value), let subject = value.array?[0].string,
      var account = accounts[subject]
    else { return fault("\(value) was seen before it was committed") }
    defer { accounts[subject] = account }

    if let last = lastSeen[pipeline], last >= (sequence, part ?? 0) {
      fault("\(value) is repeated or out of order")
    }
    lastSeen[pipeline] = (sequence, part ?? 0)
    if part == 1, account.openValue != value { fault("the first result of \(value) was lost") }

    let missed = index - account.due
    let isTold = missed == account.toldMissed || (mayRepeatGaps && missed < account.toldMissed)
    if missed < 0 { fault("\(value) is from before the subscription") }
    if !isTold, !account.isExcused, !account.hasOverflowed,
      !(conflates(subject) && missed > account.toldMissed)
    {
      fault("\(missed) values are missing before \(value), and gaps told of \(account.toldMissed)")
    }
    account = Account(
      due: part == 0 ? index : index + 1, isHolding: true, openValue: part == 0 ? value : nil)
  }

  private mutating func audit(gapOf missed: Int?, in subject: String) {
    simulation.note(missed == nil ? "unknown gap" : "gap")
    if missed == 0 { fault("a gap is empty") }
    if accounts[subject]?.isHolding == true,
      simulation.definitions[subject]?["whenFull"] == "block",
      options.buffer == nil, !simulation.deleted.contains(subject)
    {
      fault("\(subject) blocks, yet it shed values that a reader had not taken")
    }
    accounts[subject]?.toldMissed += missed ?? 0
    if missed == nil { accounts[subject]?.isExcused = true }
  }

  private mutating func audit(_ completion: Completion, of subjects: [String]) {
    guard case .failure(let error) = completion, error.code == "overflow" else {
      for subject in subjects { checkEnding(of: subject, isFailure: completion != .finished) }
      return
    }
    simulation.note("overflow")
    if options.overflow != .fail { fault("it overflowed without having asked to") }
    for subject in subjects { accounts[subject]?.hasOverflowed = true }
  }

  /// An ending comes after all the values of its incarnation.
  private func checkEnding(of subject: String, isFailure: Bool) {
    guard let account = accounts[subject], !account.isExcused, !account.hasOverflowed,
      !conflates(subject),
      !simulation.deleted.contains(subject)
    else { return }
    let owed = simulation.count(of: subject) - account.due - account.toldMissed
    // A failure drops the results that an operator holds.
    if owed == 1, isFailure, account.openValue != nil { return }
    if owed != 0 { fault("\(subject) ended with \(owed) values unaccounted for") }
  }

  private func conflates(_ subject: String) -> Bool {
    simulation.definitions[subject]?["kind"] == "currentValue" && options.buffer == nil
      && options.from == nil
  }

  private func fault(_ message: String) {
    simulation.fault(
      "\(message), for \(label) with \(simulation.definitions):\n"
        + transcript.suffix(30).joined(separator: "\n"))
  }
}
