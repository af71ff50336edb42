import Core
import Journal
import Log
import Signals
import Subjects

/// The subjects and runs in which this node's readers may differ from what the journal says of them.
final class ReaderChanges {
  fileprivate var urgent: Set<Name> = []
  fileprivate var others: Set<Name> = []
  fileprivate var patterns: Set<Name> = []
  private let proposals: ProposalQueue

  init(wakingSenderOf proposals: ProposalQueue) { self.proposals = proposals }

  func noteMove(in name: Name, isUrgent: Bool) {
    if !isUrgent {
      others.insert(name)
    } else if urgent.insert(name).inserted {
      proposals.signalSender()
    }
  }

  func notePatterns(of run: Name) { if patterns.insert(run).inserted { proposals.signalSender() } }
}

/// Tells the other nodes what this node's readers keep: the floors of `block` subjects, and the holds
/// of the runs that it has. It is behind the hub's lock.
///
/// It compares the table with the shared state, and proposes the difference. Each command that comes
/// back has the two compared again, so they end up equal whatever happened in between.
final class ReaderReporter {
  /// It keeps the lock short when a run has begun to hold very many subjects.
  private static let subjectsPerReport = 1024

  /// Set while runs are being started. One that is half restored would seem to hold too little.
  var isPaused = false
  /// The terms of the runs that this node has.
  private var terms: [Name: UInt64] = [:]
  /// The `block` subjects of which this node's readers keep more than the journal says, or is about
  /// to say.
  private var subjectsWithNewFloors: Set<Name> = []
  /// The highest floor that is on its way to the journal, and the last such command. `.max` is none.
  private var floorsInFlight: [Name: (highest: Int, lastCommand: UInt64)] = [:]
  private let state: ReplicatedState
  private let proposals: ProposalQueue
  private let changes: ReaderChanges

  init(of state: ReplicatedState, through proposals: ProposalQueue, changes: ReaderChanges) {
    self.state = state
    self.proposals = proposals
    self.changes = changes
  }

  private var table: SubjectTable { state.table }

  /// Notes that this node has started a run in a term, or has none.
  func setTerm(_ term: UInt64?, of run: Name) {
    guard terms[run] != term else { return }
    terms[run] = term
    guard term != nil else { return }
    for name in state.holds.subjects(heldBy: run) { changes.noteMove(in: name, isUrgent: true) }
    changes.notePatterns(of: run)
  }

  /// Reports what keeps more than the others know, or may be holding up a publisher.
  func reportUrgentChanges() {
    guard !isPaused else { return }
    while let run = changes.patterns.popFirst() { reportPatterns(of: run) }
    report(&changes.urgent)
    if !changes.urgent.isEmpty { proposals.signalSender() }
  }

  /// Reports urgent changes, and returns whether the journal may still lack the floor of a reader.
  func reportNewFloors() -> Bool {
    reportUrgentChanges()
    return !subjectsWithNewFloors.isEmpty || !changes.urgent.isEmpty
  }

  /// Reports the rest. `stalls` has the runs that are stalled on this node.
  func reportPeriodically(stalls: [Name: StreamError]) {
    guard !isPaused else { return }
    report(&changes.others)
    changes.urgent.formUnion(changes.others)
    changes.others = []
    let waits = table.remoteReaders.localWaits
    for (run, term) in terms {
      let fence = Fence(author: run, term: term)
      if waits[run] != state.holds.shared.waits[run] {
        proposals.propose(.wait(fence, at: waits[run]))
      }
      if stalls[run] != state.pipelines.shared.leases[run]?.stall {
        proposals.propose(.stall(fence, stalls[run]))
      }
    }
  }

  private func report(_ names: inout Set<Name>) {
    guard !names.isEmpty else { return }
    let batch = Array(names.prefix(Self.subjectsPerReport))
    if batch.count == names.count { names = [] } else { names.subtract(batch) }
    for name in batch.sorted() {
      let subject = table.catalog[name]
      guard subject?.hasOwnSequence != true else { continue }
      subjectsWithNewFloors.remove(name)
      if let subject { reportFloor(in: subject) }
      if !terms.isEmpty { reportHolds(on: name, subject) }
    }
  }

  private func reportFloor(in subject: Subject) {
    let name = subject.name
    let floor = table.remoteReaders.localFloor(in: subject)
    let known = state.floors.shared[name]?[proposals.node]
    let inFlight = floorsInFlight[name]?.highest ?? .min
    if floor ?? .max < max(known ?? .max, inFlight) { subjectsWithNewFloors.insert(name) }
    guard floor != known, !subject.isProvisional else { return }

    let command = proposals.lastNumber + 1
    floorsInFlight[name] = (max(inFlight, floor ?? .max), command)
    proposals.proposeUntilApplied(.floor(name, incarnation: subject.incarnation, offset: floor)) {
      [self] _ in
      if floorsInFlight[name]?.lastCommand == command { floorsInFlight[name] = nil }
    }
  }

  private func reportHolds(on name: Name, _ subject: Subject?) {
    // A private name that is gone never comes back.
    let local = name.isNumbered && subject == nil ? [:] : table.remoteReaders.localHolds(on: name)
    let shared = state.holds.shared.holds[name] ?? [:]
    for run in Set(local.keys).union(shared.keys).sorted() {
      let hold = local[run].map {
        SharedHold(incarnation: subject?.incarnation ?? Subject.provisional, summary: $0)
      }
      guard let term = terms[run], hold != shared[run] else { continue }
      proposals.proposeUntilApplied(.hold(Fence(author: run, term: term), name, hold))
    }
  }

  private func reportPatterns(of run: Name) {
    let patterns = table.remoteReaders.localPatterns(of: run)
    guard let term = terms[run], patterns != state.holds.shared.patterns[run] ?? [:] else { return }
    proposals.proposeUntilApplied(.holdPatterns(Fence(author: run, term: term), patterns))
  }
}
