import Core
import Log

/// A subject to and from what a store keeps of it.
extension Subject {
  convenience init(_ stored: Contents.StoredLog, signals: [StoredSignal], now: Timestamp) {
    let state = stored.state
    self.init(
      name: state.name, incarnation: state.incarnation, creationSequence: state.creationSequence,
      settings: state.settings,
      now: max(state.lastRead ?? now, stored.tail.time),
      log: RecordLog(head: state.head, tail: stored.tail, oldestTime: state.oldestTime))
    (isDefined, wasWritten, ending) = (state.isDefined, state.wasWritten, state.ending)
    (lastShedAt, savedHead, storedEnd) = (state.lastShedAt, state.head.bytes, stored.tail.offset)
    for note in signals { self.signals.append(note) }
  }

  func state(at now: Timestamp) -> LogState {
    var state = LogState(
      incarnation: incarnation, name: name, creationSequence: creationSequence, settings: settings)
    (state.isDefined, state.wasWritten) = (isDefined, wasWritten)
    (state.head, state.lastShedAt) = (log.head, lastShedAt)
    state.oldestTime = log.oldest?.time ?? now
    state.lastRead = views.isEmpty ? lastUse : nil
    state.ending = settings.isDurable ? ending : nil
    return state
  }

  /// The records that it got while it was not durable, if it is now.
  var backfill: Excerpt? {
    let first = max(storedEnd, log.start)
    guard settings.isDurable, first < log.end else { return nil }
    return Excerpt(
      start: log.mark(atOrBefore: first), records: Array(log.records(at: first..<log.end)))
  }

  /// A search of the evicted records, of which there must be some.
  func search(for threshold: Threshold) -> Search {
    Search(incarnation: incarnation, offsets: log.start..<log.residentStart, threshold: threshold)
  }
}
