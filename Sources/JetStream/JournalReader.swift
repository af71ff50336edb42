import Core
import Log

/// Reads the journal from its leader, or from another copy where the leader's proves wrong.
final class JournalReader {
  enum Event {
    case entry(body: [UInt8], mark: JournalMark, time: Timestamp)
    /// It has stopped, and should be started again. That is urgent if it only wants another copy.
    case interruption(isUrgent: Bool)
    case notice(JetStreamJournal.Notice)
  }

  private(set) var audit: JournalAudit

  private let connection: Connection
  private let report: (Event) -> Void
  private var reader: StreamReader?
  /// The servers whose copies have proved wrong, all in what follows one entry.
  private var wrong: (after: UInt64, servers: Set<String>) = (0, [])

  init(after mark: JournalMark, on connection: Connection, report: @escaping (Event) -> Void) {
    (audit, self.connection, self.report) = (JournalAudit(after: mark), connection, report)
  }

  var isReading: Bool { reader != nil }

  /// The last entry is read again, to be sure that this is still the journal that it came from.
  func start(in journal: Stream.State) {
    let last = audit.mark.number
    let first = audit.knowsLastEntry && journal.first <= last ? last : last + 1
    reader = StreamReader(of: .journal, from: first, avoiding: wrong.servers, on: connection) {
      [self] entry, copy in
      if entry.sequence == first {
        audit.beginCopy(endingAt: copy.end, isChecked: !copy.isLastResort)
      }
      if entry.sequence > last {
        take(entry, from: copy)
      } else if !audit.isLastEntry(entry.body) {
        return copy.isLastResort
          ? end(with: .divergence("NATS has lost entries that it had delivered")) : avoid(copy)
      }
      guard isReading, audit.mark.number >= copy.end else { return }
      wrong.servers = []
      if !copy.isLeader { interrupt(isUrgent: true) }
    } fail: { [self] _ in
      // This happens whenever a consumer's server goes. Clients feel it only if it lasts.
      interrupt(isUrgent: false)
    }
  }

  func expect(entry number: UInt64) { reader.map { $0.knownEnd = max($0.knownEnd, number) } }

  func stop() { reader.take()?.close() }

  private func take(_ entry: StreamReader.Entry, from copy: Copy) {
    do {
      switch try audit.take(entry.body, at: entry.time) {
      case nil:
        while isReading, let (body, time) = audit.next() {
          report(.entry(body: body, mark: audit.mark, time: time))
        }
      case .wrongCopy:
        avoid(copy)
      case .disagreement:
        end(with: .divergence("NATS has given the nodes different journals"))
      }
    } catch {
      end(with: .unreadable(entry: entry.sequence, error))
    }
  }

  private func avoid(_ copy: Copy) {
    let last = audit.mark.number
    wrong = (last, (wrong.after == last ? wrong.servers : []).union([copy.server]))
    let place = "the NATS server \(copy.server) differs near entry \(last)"
    report(.notice(.warning("the journal on \(place) from what nodes have read")))
    interrupt(isUrgent: true)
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
