import Synchronization

/// A number that any thread may add to.
package final class Gauge: Sendable {
  private let number = Atomic(0)

  package init() {}

  package var value: Int { number.load(ordering: .relaxed) }

  /// Returns the sum. It wraps rather than traps, which a counter's reader takes for a restart.
  @discardableResult
  package func add(_ amount: Int) -> Int { number.wrappingAdd(amount, ordering: .relaxed).newValue }
}
