import Core

/// Who is present on one other server, as far as its reports have arrived.
final class RemotePresence {
  private struct Entry: Hashable {
    let subject: Name
    /// `nil` for the count of anonymous subscriptions.
    let user: UserID?
  }

  private enum Knowledge {
    /// A report has been lost, so only the whole state will help.
    case incomplete
    /// The whole state is arriving, and has not had these entries so far.
    case replacing(unconfirmed: Set<Entry>)
    case complete
  }

  private(set) var lastHeard = Instant(nanoseconds: .min)
  private let presence: Presence
  /// For a user the count is 1.
  private var counts: [Entry: Int] = [:]
  private var lastNumber: UInt64 = 0
  private var knowledge = Knowledge.incomplete

  init(reportingTo presence: Presence) { self.presence = presence }

  var needsState: Bool { if case .incomplete = knowledge { true } else { false } }

  func apply(_ report: PresenceReport, at now: Instant) {
    guard report.number > lastNumber else { return }
    if report.beginsState {
      knowledge = .replacing(unconfirmed: Set(counts.keys))
    } else if report.number != lastNumber + 1 {
      knowledge = .incomplete
    }
    lastNumber = report.number
    lastHeard = now

    let changed = report.changes.map(apply)
    guard case .replacing(var unconfirmed) = knowledge else { return }
    // This leaves one reference to the set, so that it is not copied.
    knowledge = .complete
    unconfirmed.subtract(changed)
    if report.endsState {
      for entry in unconfirmed { set(entry, to: 0) }
    } else {
      knowledge = .replacing(unconfirmed: unconfirmed)
    }
  }

  func removeAll() { for entry in Array(counts.keys) { set(entry, to: 0) } }

  private func apply(_ change: PresenceChange) -> Entry {
    let (entry, count) =
      switch change {
      case .join(let subject, let user): (Entry(subject: subject, user: user), 1)
      case .leave(let subject, let user): (Entry(subject: subject, user: user), 0)
      case .anonymous(let subject, let count): (Entry(subject: subject, user: nil), count)
      }
    set(entry, to: count)
    return entry
  }

  private func set(_ entry: Entry, to count: Int) {
    let old = counts[entry] ?? 0
    guard count != old else { return }
    counts[entry] = count == 0 ? nil : count
    if let user = entry.user {
      presence.setPresentElsewhere(count > 0, user, at: entry.subject)
    } else {
      presence.addAnonymousElsewhere(count - old, to: entry.subject)
    }
  }
}
