package import Core

/// Turns the times of records into the dates that clients see.
///
/// A record's time is a reading of a clock that never jumps, so that it can be searched and aged.
/// Whenever the system's clock is set, the new difference between the two is noted here.
package struct ClockHistory: Sendable {
  /// One setting of the system's clock.
  package struct Correction: Sendable {
    /// The first time that it applies to.
    package let since: Timestamp
    /// What to add to a time to get its date.
    package let microseconds: Int

    package init(since: Timestamp, microseconds: Int) {
      self.since = since
      self.microseconds = microseconds
    }
  }

  /// Oldest first.
  private var corrections: [Correction]

  package init(_ corrections: [Correction] = []) { self.corrections = corrections }

  package var latest: Correction? { corrections.last }

  package func date(of time: Timestamp) -> Timestamp {
    let correction = corrections.last { $0.since <= time }?.microseconds ?? 0
    return Timestamp(microseconds: time.microseconds.saturatingAdding(correction))
  }

  /// The time from which on all dates are at least this one.
  package func time(of date: Timestamp) -> Timestamp {
    var end = Timestamp.never
    for correction in corrections.reversed() {
      let time = Timestamp(
        microseconds: date.microseconds.saturatingAdding(-correction.microseconds))
      if time > correction.since { return min(time, end) }
      end = correction.since
    }
    return min(date, end)
  }

  package mutating func append(_ correction: Correction) { corrections.append(correction) }
}
