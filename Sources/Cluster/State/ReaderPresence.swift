import Core
import Subjects

/// Which nodes read each subject, so that a subject expires only when none does.
final class ReaderPresence {
  private var nodes: [Subject: [UInt64]] = [:]
  private let table: SubjectTable
  private let currentCompaction: CurrentCompaction

  init(in table: SubjectTable, currentCompaction: CurrentCompaction) {
    self.table = table
    self.currentCompaction = currentCompaction
  }

  func nodes(reading subject: Subject) -> [UInt64] { nodes[subject] ?? [] }

  func restore(_ readers: [UInt64], of subject: Subject) {
    nodes[subject] = readers.isEmpty ? nil : readers
    subject.usage.isPinned = !readers.isEmpty
  }

  func set(_ node: UInt64, isReading: Bool, _ subject: Subject) {
    currentCompaction.willChange(subject)
    restore(nodes(reading: subject).filter { $0 != node } + (isReading ? [node] : []), of: subject)
    subject.usage.lastUse = table.sequencer.lastCommitTime
    table.deadlines.schedule(subject)
  }

  /// For a node that has left, or has been silent for long.
  func remove(_ node: UInt64) {
    for (subject, readers) in nodes where readers.contains(node) {
      set(node, isReading: false, subject)
    }
  }

  func subjectWasDeleted(_ subject: Subject) { nodes[subject] = nil }

  /// Tells the others wherever they are wrong about what this node reads, as after it was cut off.
  func announceReaders(through proposals: ProposalQueue) {
    for subject in table.catalog.subjects
    where subject.hasReaders != nodes(reading: subject).contains(proposals.node) {
      proposals.announceReaders(of: subject)
    }
  }
}

extension ProposalQueue {
  /// Tells the others whether this node has readers of a subject.
  func announceReaders(of subject: Subject) {
    guard !subject.name.isPrivate, !subject.isDeleted else { return }
    propose(.reading(subject.name, incarnation: subject.incarnation, subject.hasReaders))
  }
}
