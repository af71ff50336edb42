package import Core

/// Shares presence among the servers of a cluster, by messages that are neither stored nor repeated.
///
/// Each server reports its own changes under rising numbers. One that has missed a number asks for the
/// whole state, and the users of one that falls silent leave. A server where nobody is present says
/// nothing. This type does no I/O, and belongs to one loop.
package final class PresenceGossip {
  private static let heartbeatInterval = Interval.seconds(2)
  private static let silenceTimeout = Interval.seconds(10)
  /// A whole state is asked for, and is sent, no more often than this.
  private static let stateInterval = Interval.seconds(1)
  /// More than a change takes in a message, beside its name and its user.
  private static let changeOverhead = 24
  private static let reportOverhead = 64
  /// Keeps the work that one report causes short.
  private static let maxReportSize = 64 << 10

  private let presence: Presence
  private let server: UInt64
  private var others: [UInt64: RemotePresence] = [:]
  private var lastNumber: UInt64 = 0
  private var owesState = true
  private var hasAskedAll = false
  private var nextHeartbeat = Instant(nanoseconds: .min)
  private var nextState = Instant(nanoseconds: .min)
  private var nextRequest = Instant(nanoseconds: .min)

  package init(about presence: Presence, on server: UInt64) {
    self.presence = presence
    self.server = server
  }

  package func receive(_ message: PresenceMessage, at now: Instant) {
    switch message {
    case .request(let asked):
      if asked == server || (asked == nil && presence.hasLocalPresence) { owesState = true }
    case .report(let report):
      let other = others[report.server] ?? RemotePresence(reportingTo: presence)
      others[report.server] = other
      other.apply(report, at: now)
    }
  }

  /// Called several times a second. Returns the messages to send.
  ///
  /// - Parameter messageLimit: The most bytes in a message, or `nil` while none can be sent.
  package func tick(at now: Instant, messageLimit: Int?) -> [PresenceMessage] {
    for (id, other) in others where other.lastHeard + Self.silenceTimeout <= now {
      other.removeAll()
      others[id] = nil
    }
    guard let messageLimit else {
      _ = presence.takeLocalChanges()
      owesState = true
      return []
    }
    let room = min(messageLimit, Self.maxReportSize) - Self.reportOverhead
    return reports(at: now, within: room).map(PresenceMessage.report) + requests(at: now)
  }

  private func reports(at now: Instant, within room: Int) -> [PresenceReport] {
    let isState = owesState && now >= nextState
    let changes = isState ? presence.takeLocalState() : presence.takeLocalChanges()
    if isState {
      owesState = false
      nextState = now + Self.stateInterval
    }
    let isDue = (isState && lastNumber > 0) || (now >= nextHeartbeat && presence.hasLocalPresence)
    guard isDue || !changes.isEmpty else { return [] }
    nextHeartbeat = now + Self.heartbeatInterval
    // Before the first report nobody was present, so its changes are the whole state too.
    let isWhole = isState || lastNumber == 0
    let parts = Self.split(changes, within: room)
    return parts.indices.map { index in
      lastNumber += 1
      return PresenceReport(
        server: server, number: lastNumber, changes: parts[index],
        beginsState: isWhole && index == 0, endsState: isWhole && index == parts.count - 1)
    }
  }

  private func requests(at now: Instant) -> [PresenceMessage] {
    guard hasAskedAll else {
      hasAskedAll = true
      return [.request(server: nil)]
    }
    guard now >= nextRequest else { return [] }
    let asked = others.filter(\.value.needsState).keys
    if !asked.isEmpty { nextRequest = now + Self.stateInterval }
    return asked.map(PresenceMessage.request)
  }

  /// There is always at least one part.
  private static func split(_ changes: [PresenceChange], within room: Int) -> [[PresenceChange]] {
    var parts: [[PresenceChange]] = [[]]
    var used = 0
    for change in changes {
      let size = changeOverhead + change.textSize
      if used > 0, used + size > room {
        parts.append([])
        used = 0
      }
      parts[parts.count - 1].append(change)
      used += size
    }
    return parts
  }
}

extension PresenceChange {
  fileprivate var textSize: Int {
    switch self {
    case .join(let subject, let user), .leave(let subject, let user):
      subject.description.utf8.count + user.utf8.count
    case .anonymous(let subject, _): subject.description.utf8.count
    }
  }
}
