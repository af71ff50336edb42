/// Tracks the event that a run is handling, and gives each new event its `EventOrder`.
///
/// `sequence` is always `Environment.sequence`: that of the newest publish which the loop has seen.
struct EventSequencer {
  /// The event being handled.
  private(set) var current: EventOrder
  /// The event during which the run first subscribed.
  private(set) var first: EventOrder
  /// How many values the run has itself published while handling the event. They advance the
  /// store's sequence, but are part of this event rather than new ones.
  private var ownPublishes: UInt64 = 0

  init(sequence: UInt64) {
    current = EventOrder(sequence: sequence)
    first = current
  }

  /// Makes the newest publish the current event, if anyone else has published since the last event.
  mutating func advance(toPublish sequence: UInt64) {
    guard EventOrder(sequence: sequence - min(sequence, ownPublishes)) > current else { return }
    current = EventOrder(sequence: sequence)
    ownPublishes = 0
  }

  /// Starts an event that is not a publish, such as a timer or a request for more values.
  mutating func beginEvent(after sequence: UInt64) {
    ownPublishes = 0
    advance(toPublish: sequence)
    current.eventsSincePublish += 1
  }

  mutating func countOwnPublish() { ownPublishes += 1 }

  /// Notes that the run has done all that the current event caused.
  mutating func endEvent() { ownPublishes = 0 }

  mutating func transfer(_ archive: Archive) {
    archive.transfer(&current)
    // Version 1 has only the current event.
    if archive.version >= 2 { archive.transfer(&first) } else { first = current }
  }
}
