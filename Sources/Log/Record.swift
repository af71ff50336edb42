package import Core

/// A committed value.
package struct Record: Sendable {
  /// About what one takes in a store besides its value.
  package static let storedOverhead = 8
  /// Minified JSON.
  package let bytes: [UInt8]
  /// How many values the subject had before this one.
  package let offset: Int
  /// Its place among everything that the store has committed. The first is 1.
  package let sequence: UInt64
  package let time: Timestamp
  package let provenance: Provenance

  package init(
    bytes: [UInt8], offset: Int, sequence: UInt64, time: Timestamp, provenance: Provenance
  ) {
    self.bytes = bytes
    self.offset = offset
    self.sequence = sequence
    self.time = time
    self.provenance = provenance
  }
}

/// Consecutive records of one log, and the place before them.
package struct Excerpt: Sendable {
  package let start: Mark
  package var records: [Record]

  package init(start: Mark, records: [Record]) {
    self.start = start
    self.records = records
  }

  /// Says that the records before an offset are gone.
  package init(missingUpTo offset: Int) {
    self.init(start: Mark(offset: offset, bytes: 0, sequence: 0, time: .earliest), records: [])
  }
}
