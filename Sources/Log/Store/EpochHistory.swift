package import Core

/// Each start of the server on a store, and how far the store had come when the server stopped.
///
/// A restored backup goes on numbering from where it was taken, so a sequence alone could stand for
/// two values. Each start therefore has a random epoch, which its event ids carry. An id whose
/// epoch is not here, or had not come that far, is of a value that was lost when a backup was
/// restored.
package struct EpochHistory: Sendable {
  /// One earlier start of the server.
  package struct Entry: Sendable {
    package let epoch: Epoch
    /// The last sequence that had been stored when it ended.
    package let lastSequence: UInt64

    /// The highest sequence that the id of a reader of many subjects may have in this epoch. It is
    /// `lastSequence`, except in an epoch from store format 1, where it can be higher.
    package let lastWatermark: UInt64

    package init(_ epoch: Epoch, lastSequence: UInt64, lastWatermark: UInt64) {
      self.epoch = epoch
      self.lastSequence = lastSequence
      self.lastWatermark = lastWatermark
    }
  }

  package let current: Epoch
  /// The last sequence that was stored before this start.
  package let lastInherited: UInt64
  /// Oldest first.
  package let past: [Entry]

  package init(current: Epoch, after past: [Entry] = []) {
    self.current = current
    self.past = past
    lastInherited = past.last?.lastSequence ?? 0
  }

  /// The history once the current epoch has ended at a sequence, and another has begun.
  package func beginning(_ next: Epoch, after sequence: UInt64) -> Self {
    Self(
      current: next, after: past + [Entry(current, lastSequence: sequence, lastWatermark: sequence)]
    )
  }

  /// The epoch that stored a sequence. So a value's id stays the same across restarts.
  package func epoch(of sequence: UInt64) -> Epoch {
    guard sequence <= lastInherited, !past.isEmpty else { return current }
    var range = past.indices
    while range.count > 1 {
      let middle = range.lowerBound + range.count / 2
      let isEarlier = past[middle - 1].lastSequence >= sequence
      range = isEarlier ? range.lowerBound..<middle : middle..<range.upperBound
    }
    return past[range.lowerBound].epoch
  }

  /// Whether this store has all that that epoch had stored up to that sequence.
  package func contains(_ sequence: UInt64, of epoch: Epoch) -> Bool {
    epoch == current || past.last { $0.epoch == epoch }.map { sequence <= $0.lastSequence } == true
  }

  /// The same for how far a reader of many subjects has come.
  package func contains(watermark: UInt64, of epoch: Epoch) -> Bool {
    epoch == current
      || past.last { $0.epoch == epoch }.map { watermark <= $0.lastWatermark } == true
  }
}
