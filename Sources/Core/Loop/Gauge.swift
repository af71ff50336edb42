import Synchronization

/// An atomic counter that any thread may read and add to.
package final class Gauge: Sendable {
  private let number = Atomic(0)

  package init() {}

  package var value: Int { number.load(ordering: .relaxed) }

  /// Returns the new value. Overflow wraps rather than traps, and a metrics scraper reads that as a
  /// counter reset.
  @discardableResult
  package func add(_ amount: Int) -> Int { number.wrappingAdd(amount, ordering: .relaxed).newValue }
}
