package import Core

/// A test of records that turns true at some point in a log, and stays true.
///
/// A record has to reach every one of the bounds. Records from a `…WaivedFrom` offset on pass that
/// bound regardless.
package struct Threshold: Hashable, Sendable {
  package var offset = 0
  package var sequence: UInt64 = 0
  package var bytesBefore = 0
  package var bytesWaivedFrom = Int.max
  package var time = Timestamp.earliest
  package var timeWaivedFrom = Int.max
  package var allWaivedFrom = Int.max

  package init(offset: Int = 0, sequence: UInt64 = 0, time: Timestamp = .earliest) {
    self.offset = offset
    self.sequence = sequence
    self.time = time
  }

  package func isReached(by stamp: Stamp) -> Bool {
    stamp.offset >= allWaivedFrom
      || (stamp.offset >= offset && stamp.sequence >= sequence
        && (stamp.bytesBefore >= bytesBefore || stamp.offset >= bytesWaivedFrom)
        && (stamp.time >= time || stamp.offset >= timeWaivedFrom))
  }
}

/// Asks a store for the first of some records that reaches a threshold.
package struct Search: Sendable {
  package let incarnation: UInt64
  /// Not empty.
  package let offsets: Range<Int>
  package let threshold: Threshold

  package init(incarnation: UInt64, offsets: Range<Int>, threshold: Threshold) {
    self.incarnation = incarnation
    self.offsets = offsets
    self.threshold = threshold
  }
}

/// Where a search ended: before the record that it found, or after all that it looked at.
package struct LookupResult: Hashable, Sendable {
  package let mark: Mark
  package let record: Stamp?

  package init(mark: Mark, record: Stamp?) {
    self.mark = mark
    self.record = record
  }
}
