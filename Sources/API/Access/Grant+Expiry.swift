import Access
import Core

/// A token can expire while its request is still being served.
extension Grant {
  func hasExpired(on loop: Loop) -> Bool { expiry.map { $0 <= loop.date } ?? false }

  /// Shortens a wait so that it ends no later than the token does. `nil` is a wait without end.
  func shortening(_ wait: Interval?, on loop: Loop) -> Interval? {
    timeLeft(on: loop).map { min($0, wait ?? $0) } ?? wait
  }

  /// Calls `action` when the token expires, if it ever does. The caller has to cancel the timer.
  func onExpiry(on loop: Loop, perform action: @escaping () -> Void) -> Timer? {
    guard let timeLeft = timeLeft(on: loop) else { return nil }
    let timer = Timer(on: loop, action: action)
    timer.set(after: timeLeft)
    return timer
  }

  private func timeLeft(on loop: Loop) -> Interval? {
    expiry.map { Interval(nanoseconds: 1000) * ($0.microseconds - loop.date.microseconds) }
  }
}
