import Core
import Journal
import Log

/// Reads the journal from its leader, or from another copy where the leader's proves wrong.
final class JournalReader {
  enum Event {
    case entry(body: [UInt8], mark: JournalMark, time: Timestamp)
    /// It has stopped, and should be started again. That is urgent if it only wants another copy.
    case interruption(isUrgent: Bool)
    case notice(JetStreamJournal.Notice)
  }

  private enum Fault: Equatable {
    case lacksLastEntry
    /// The stamp of the entry at that mark does not fit.
    case contradiction(JournalMark)
  }

  private(set) var audit: JournalAudit

  private let connection: Connection
  private let report: (Event) -> Void
  private var reader: StreamReader?
  /// What has been found on each server since an entry was last passed on.
  private var faults: [String: Fault] = [:]
  /// Whether the last entry has been found again since reading stopped.
  private var isConfirmed = false

  init(after mark: JournalMark, on connection: Connection, report: @escaping (Event) -> Void) {
    audit = JournalAudit(after: mark)
    self.connection = connection
    self.report = report
  }

  var isReading: Bool { reader != nil }

  /// It vouches for nothing while NATS may have lost what this node has read.
  func stamp(_ entry: [UInt8]) -> [UInt8] { (isConfirmed ? audit.mark : .start).stamp(entry) }

  /// The last entry is read again, to be sure that this is still the journal that it came from.
  func start(in journal: Stream.State) {
    let last = audit.mark.number
    let first = audit.knowsLastEntry && journal.first <= last ? last : last + 1
    reader = StreamReader(of: .journal, from: first, avoiding: Set(faults.keys), on: connection) {
      [self] entry, copy in
      if entry.sequence == first { audit.beginCopy(endingAt: copy.end) }
      guard entry.sequence > last || audit.isLastEntry(entry.body) else {
        if isSettled(.lacksLastEntry, on: copy) { giveUp(after: copy) }
        return
      }
      isConfirmed = true
      if entry.sequence > last { take(entry, from: copy) }
      if isReading, !copy.isLeader, faults.isEmpty, audit.mark.number >= copy.end {
        interrupt(isUrgent: true)
      }
    } fail: { [self] _ in
      // This happens whenever a consumer's server goes. Clients feel it only if it lasts.
      interrupt(isUrgent: false)
    }
  }

  func expect(entry number: UInt64) { reader.map { $0.knownEnd = max($0.knownEnd, number) } }

  func stop() {
    isConfirmed = false
    reader.take()?.close()
  }

  private func take(_ entry: StreamReader.Entry, from copy: Copy) {
    do {
      switch try audit.take(entry.body, at: entry.time) {
      case nil: break
      case .contradiction(let mark):
        guard isSettled(.contradiction(mark), on: copy) else { return }
        _ = try audit.take(entry.body, at: entry.time, onTrust: true)
      case .disagreement:
        return end(with: .divergence("NATS has given the nodes different journals"))
      }
    } catch {
      return end(with: .unreadable(entry: entry.sequence, error))
    }
    while isReading, let (body, time) = audit.next() {
      faults = [:]
      report(.entry(body: body, mark: audit.mark, time: time))
    }
  }

  /// Whether most copies are alike in this, so that a node is wrong. If not, it turns to another.
  private func isSettled(_ fault: Fault, on copy: Copy) -> Bool {
    faults[copy.server] = fault
    if copy.isLastResort || faults.values.count(where: { $0 == fault }) > copy.count / 2 {
      return true
    }
    let place = "the NATS server \(copy.server) differs near entry \(audit.mark.number)"
    report(.notice(.warning("the journal on \(place) from what a node has read")))
    interrupt(isUrgent: true)
    return false
  }

  private func giveUp(after copy: Copy) {
    let notice = JetStreamJournal.Notice.divergence("NATS has lost entries that it had delivered")
    guard faults[copy.leader] != .lacksLastEntry else { return end(with: notice) }
    // The leader is the odd one, and would mislead this node again.
    stop()
    Stream.journal.replaceLeader(on: connection) { [self] in end(with: notice) }
  }

  private func interrupt(isUrgent: Bool) {
    stop()
    report(.interruption(isUrgent: isUrgent))
  }

  private func end(with notice: JetStreamJournal.Notice) {
    stop()
    report(.notice(notice))
  }
}
