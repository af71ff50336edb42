import Core

/// Lets a few warnings through in each second, and counts the rest.
struct WarningLimiter {
  private var windowStart: Instant
  private var sentInWindow = 0
  private var suppressed = 0

  init(at now: Instant) { windowStart = now }

  /// If this warning may be sent, returns how many before it were not. `dropped` of them never got here.
  mutating func admit(after dropped: Int, at now: Instant, limits: Limits) -> Int? {
    if now - windowStart >= .seconds(1) {
      windowStart = now
      sentInWindow = 0
    }
    suppressed += dropped
    guard sentInWindow < limits.warningsPerSecond else {
      suppressed += 1
      return nil
    }
    sentInWindow += 1
    defer { suppressed = 0 }
    return suppressed
  }
}
