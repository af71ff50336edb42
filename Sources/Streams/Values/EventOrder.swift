/// A place in the order of events. The lesser of two is the older.
///
/// An event is a publish, or something that happens to one run between publishes: its start, a
/// timer, a request for values, or a reply. Every value carries the order of the event that
/// produced it. Operators that combine inputs emit the oldest first, so the output of a run does
/// not depend on the order in which its stages happen to be polled.
package struct EventOrder: Hashable, Comparable, Sendable {
  /// The store-wide sequence of the newest publish at the time.
  package private(set) var sequence: UInt64
  /// Counts the run's own events since that publish.
  var eventsSincePublish = 0

  /// The order of the publish with this sequence.
  package init(sequence: UInt64) { self.sequence = sequence }

  /// Whether the event is a publish, rather than something that happened to the run.
  package var isPublish: Bool { eventsSincePublish == 0 }

  package static func < (lhs: Self, rhs: Self) -> Bool {
    (lhs.sequence, lhs.eventsSincePublish) < (rhs.sequence, rhs.eventsSincePublish)
  }
}

extension EventOrder: Transferable {
  package static var blank: Self { Self(sequence: 0) }

  package mutating func transfer(_ archive: Archive) {
    archive.transfer(&sequence)
    archive.transfer(&eventsSincePublish)
  }
}
