import Core
import Log
import Subjects

/// The compaction that this node is planning, if any. It has to see a subject before a command changes it.
final class CurrentCompaction {
  var plan: CompactionPlan?

  func willChange(_ subject: Subject) { plan?.include(subject) }
}

/// Divides the state after one entry of the journal between a snapshot and the archive.
///
/// It goes through the subjects a few at a time, while later entries are being applied. A subject that
/// is about to change is taken out of turn, so each is taken as it was after that entry. Only its
/// oldest records may have been shed since, as they would be on replaying the journal too. It is
/// behind the hub's lock.
final class CompactionPlan {
  private static let subjectsPerStep = 512

  let archiver = SubjectArchiver()
  private(set) var snapshot: SnapshotWriter
  private unowned let state: ReplicatedState
  private var remaining: [Subject]
  private var included: Set<UInt64> = []
  private let lastIncarnation: UInt64
  private let leasedLogs: Set<Name>
  /// A subject's newest records stay in the snapshot while they take no more than this. That saves
  /// the archive a tiny block for each quiet subject.
  private let allowance: Int

  /// `allowance` is given the number of subjects.
  init(of state: ReplicatedState, allowance: (Int) -> Int) {
    self.state = state
    snapshot = SnapshotWriter(of: state)
    remaining = Array(state.table.catalog.subjects)
    lastIncarnation = state.table.sequencer.lastIncarnation
    leasedLogs = Set(state.pipelines.shared.leases.values.map(\.log))
    self.allowance = allowance(remaining.count)
  }

  /// Returns whether there are more.
  func includeNextSubjects() -> Bool {
    for _ in 0..<Self.subjectsPerStep {
      guard let subject = remaining.popLast() else { return false }
      include(subject)
    }
    return true
  }

  fileprivate func include(_ subject: Subject) {
    guard !subject.isProvisional, subject.incarnation <= lastIncarnation,
      !subject.name.isNumbered || leasedLogs.contains(subject.name),
      included.insert(subject.incarnation).inserted
    else { return }
    let log = subject.log
    let index = state.archive.index(of: subject.incarnation)
    let unarchived = log.mark(atOrBefore: max(index.end, log.residentStart))
    let size =
      log.tail.bytes - unarchived.bytes + (log.end - unarchived.offset)
      * SubjectArchiver.recordOverhead
    if size > allowance {
      archiver.archive(subject, beyond: index)
    } else if index.isWorthShedding(before: log.start) {
      archiver.shed(subject)
    }
    snapshot.add(
      SubjectSnapshot(subject, readingNodes: state.presence.nodes(reading: subject)),
      LogSnapshot(
        of: subject, index: index, withRecordsAfter: size > allowance ? log.tail : unarchived)
    )
  }
}
