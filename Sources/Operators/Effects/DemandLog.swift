import Core

/// What a run's subscriber has requested, for the operators that report it. It belongs to the run's
/// loop.
package final class DemandLog {
  /// All that has been requested so far. `Int.max` is unlimited.
  private(set) var total: Int
  private var observers: [Int: (Int) -> Void] = [:]
  private var lastToken = 0

  package init(initial: Int = .max) { total = initial }

  package func add(_ count: Int) {
    guard count > 0 else { return }
    total = total.saturatingAdding(count)
    for token in observers.keys.sorted() { observers[token]?(count) }
  }

  /// Calls `observer` with each addition, until the returned closure is called.
  func observe(_ observer: @escaping (Int) -> Void) -> () -> Void {
    lastToken += 1
    observers[lastToken] = observer
    return { [self, token = lastToken] in observers[token] = nil }
  }
}
