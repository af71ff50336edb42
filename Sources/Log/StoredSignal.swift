package import Signals

/// A signal that a shared pipeline has written to its log, between two values.
///
/// It has a sequence, so that a subscriber sees it once across reconnects. It takes no offset of its
/// own, so that it never counts as a value.
package struct StoredSignal: Hashable, Sendable {
  /// How many a log keeps.
  package static let capacity = 1024

  package let signal: Signal
  /// The offset of the value that follows it.
  package let offset: Int
  package let sequence: UInt64

  package init(_ signal: Signal, offset: Int, sequence: UInt64) {
    self.signal = signal
    self.offset = offset
    self.sequence = sequence
  }
}
