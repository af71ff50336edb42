/// Bytes that are counted in a `MemoryAccount` for as long as this object lives.
///
/// Only one thread at a time may use it.
package final class MemoryCharge {
  private let gauge: Gauge

  package var size: Int {
    didSet { if size != oldValue { gauge.add(size - oldValue) } }
  }

  /// `gauge` is the account's gauge for one use.
  package init(of size: Int = 0, to gauge: Gauge) {
    self.gauge = gauge
    self.size = size
    if size != 0 { gauge.add(size) }
  }

  deinit { if size != 0 { gauge.add(-size) } }
}

extension ValueBatch {
  /// The memory that the values take.
  package var footprint: Int { bytes.capacity + boundaries.count * MemoryLayout<Int>.stride }
}
