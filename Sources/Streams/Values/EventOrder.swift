/// A place in the order of events. The lesser of two is the older.
package struct EventOrder: Hashable, Comparable, Sendable {
  /// The store-wide sequence of the newest publish at the time.
  private var sequence: UInt64
  /// Counts the run's own events since that publish: its start, timers and requests.
  var eventsSincePublish = 0

  /// The age of a publish.
  package init(sequence: UInt64) { self.sequence = sequence }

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
