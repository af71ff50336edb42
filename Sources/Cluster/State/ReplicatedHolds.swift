import Core
import Log
import Subjects

/// What a run holds of a subject, as all nodes know it.
struct SharedHold: Equatable {
  /// Any other incarnation of the subject is held from its first value.
  let incarnation: UInt64
  let summary: HoldSummary
}

extension SharedHold {
  fileprivate init(inEveryIncarnation summary: HoldSummary) {
    self.init(incarnation: Subject.provisional, summary: summary)
  }

  fileprivate func summary(in subject: Subject) -> HoldSummary {
    var summary = summary
    if incarnation != subject.incarnation { summary.offset = 0 }
    return summary
  }
}

/// What the cluster's `always` runs have yet to commit, so that every node keeps it for them.
///
/// A hold belongs to its pipeline and not to a node, so it stays while the run moves. The run's node
/// reports holds only after the commits that move them, so none is ever ahead of its checkpoint.
final class ReplicatedHolds {
  /// The part that all nodes hold alike.
  struct Shared {
    /// By subject, and then by run.
    var holds: [Name: [Name: SharedHold]] = [:]
    /// By run: the patterns whose new subjects it holds, and whether it conflates each.
    var patterns: [Name: [NamePattern: Bool]] = [:]
    /// By run: the subject at which it waits for room.
    var waits: [Name: Name] = [:]
  }

  private(set) var shared = Shared()
  private var subjectsByRun: [Name: Set<Name>] = [:]
  private var runsByPattern = PatternTrie<Set<Name>>()
  private let table: SubjectTable
  private let changes: ReaderChanges

  init(of table: SubjectTable, changes: ReaderChanges) {
    self.table = table
    self.changes = changes
  }

  func subjects(heldBy run: Name) -> Set<Name> { subjectsByRun[run] ?? [] }

  /// How many values a run has yet to commit.
  func lag(of run: Name) -> Int {
    subjects(heldBy: run).reduce(0) { lag, name in
      guard let subject = table.catalog[name], let hold = shared.holds[name]?[run] else {
        return lag
      }
      return lag
        + max(0, subject.log.end - max(hold.summary(in: subject).offset, subject.log.start))
    }
  }

  func restore(_ snapshot: Shared) {
    for (name, holds) in snapshot.holds {
      for (run, hold) in holds { record(hold, of: run, on: name) }
      enforce(on: name)
    }
    for (run, patterns) in snapshot.patterns { setPatterns(patterns, of: run) }
    for (run, name) in snapshot.waits { setWait(of: run, at: name) }
  }

  func set(_ hold: SharedHold?, of run: Name, on name: Name) {
    record(hold, of: run, on: name)
    enforce(on: name)
  }

  func setPatterns(_ patterns: [NamePattern: Bool], of run: Name) {
    for pattern in (shared.patterns[run] ?? [:]).keys { runsByPattern.remove(run, at: pattern) }
    for pattern in patterns.keys { runsByPattern.insert(run, at: pattern) }
    shared.patterns[run] = patterns.isEmpty ? nil : patterns
    changes.notePatterns(of: run)
  }

  func setWait(of run: Name, at name: Name?) {
    shared.waits[run] = name
    table.remoteReaders.setWait(of: run, at: name)
  }

  /// For a run that has ended for good.
  func remove(_ run: Name) {
    for name in subjects(heldBy: run).sorted() { set(nil, of: run, on: name) }
    setPatterns([:], of: run)
    setWait(of: run, at: nil)
  }

  /// Holds a new subject for the runs that read its name or a pattern that matches it.
  func subjectDidBegin(_ subject: Subject) {
    let name = subject.name
    for (pattern, runs) in name.isPrivate ? [] : runsByPattern.entries(matching: name) {
      for run in runs {
        let conflates =
          shared.patterns[run]?[pattern] == true
          && shared.holds[name]?[run]?.summary.conflates != false
        let summary = HoldSummary(offset: 0, conflates: conflates, isOfPattern: true)
        record(SharedHold(inEveryIncarnation: summary), of: run, on: name)
      }
    }
    enforce(on: name)
  }

  /// For a log that takes the place of another.
  func pass(from old: Name, to heir: Name) {
    for (run, hold) in shared.holds[old] ?? [:] {
      record(nil, of: run, on: old)
      record(SharedHold(inEveryIncarnation: hold.summary), of: run, on: heir)
    }
    enforce(on: heir)
  }

  private func record(_ hold: SharedHold?, of run: Name, on name: Name) {
    shared.holds[name, default: [:]][run] = hold
    if hold != nil {
      subjectsByRun[run, default: []].insert(name)
    } else {
      subjectsByRun[run]?.remove(name)
      if subjectsByRun[run]?.isEmpty == true { subjectsByRun[run] = nil }
      if shared.holds[name]?.isEmpty == true { shared.holds[name] = nil }
    }
    // The run may have moved on while this was on its way.
    changes.noteMove(in: name, isUrgent: false)
  }

  private func enforce(on name: Name) {
    guard let subject = table.catalog.established(name) else { return }
    let summaries = (shared.holds[name] ?? [:]).mapValues { $0.summary(in: subject) }
    table.remoteReaders.setHolds(summaries, on: subject)
  }
}
