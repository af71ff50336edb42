import Core

/// Tells when a client sends far more of the frames that carry no request than any real one would.
///
/// It is a leaky bucket. Its size grows with the streams that the client has had open at once, so
/// that cancelling all of them is never a flood.
struct FloodGuard {
  private static let burst = 5000
  /// The bucket drains by one frame in each such interval.
  private static let leakInterval = Interval.milliseconds(2)

  private var level = 0
  private var lastLeak: Instant
  private var mostStreams = 0

  init(at now: Instant) { lastLeak = now }

  mutating func count(frames: Int = 1) { level += frames }

  mutating func note(openStreams: Int) { mostStreams = max(mostStreams, openStreams) }

  /// Drains the bucket for the time that has passed. Call it before counting new frames.
  mutating func leak(until now: Instant) {
    let frames = (now - lastLeak).nanoseconds / Self.leakInterval.nanoseconds
    guard frames > 0 else { return }
    level = max(0, level - frames)
    lastLeak = now
  }

  var isFlooded: Bool { level > Self.burst + mostStreams }
}
