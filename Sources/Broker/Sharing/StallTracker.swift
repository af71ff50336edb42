import Core

/// Paces the attempts of an `always` run that has stalled, and knows when it is running again.
final class StallTracker {
  private static let firstDelay = Interval.seconds(1)
  private static let longestDelay = Interval.minutes(1)

  /// True from a failure until an attempt gets somewhere, or lasts as long as the wait before it.
  private(set) var isStalled = false {
    didSet { if isStalled != oldValue { didChange(isStalled) } }
  }
  private let loop: Loop
  private let didChange: (_ isStalled: Bool) -> Void
  /// The last wait.
  private var delay = StallTracker.firstDelay
  private var isWaiting = false
  private var timer: Timer?

  init(on loop: Loop, didChange: @escaping (_ isStalled: Bool) -> Void) {
    self.loop = loop
    self.didChange = didChange
  }

  /// Returns how long it waits before it calls `attempt`.
  func runDidStall(then attempt: @escaping () -> Void) -> Interval {
    delay = isStalled ? min(delay * 2, Self.longestDelay) : Self.firstDelay
    isStalled = true
    isWaiting = true
    after(delay) { [self] in
      attemptDidBegin()
      attempt()
    }
    return delay
  }

  /// An edit tries at once, without waiting.
  func attemptDidBegin() {
    guard isStalled else { return }
    isWaiting = false
    after(delay) { [self] in reset() }
  }

  func runDidAdvance() { if !isWaiting { reset() } }

  func reset() {
    timer.take()?.cancel()
    isWaiting = false
    isStalled = false
  }

  private func after(_ delay: Interval, perform action: @escaping () -> Void) {
    timer?.cancel()
    timer = Timer(on: loop, action: action)
    timer?.set(after: delay)
  }
}
