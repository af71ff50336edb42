package import Core
import Glibc

/// The monotonic clock and the wall clock of the operating system.
package struct SystemClock: Clock {
  package init() {}

  package var now: Instant { Instant(nanoseconds: Self.nanoseconds(on: CLOCK_MONOTONIC)) }
  package var date: Timestamp {
    Timestamp(microseconds: Self.nanoseconds(on: CLOCK_REALTIME) / 1000)
  }

  private static func nanoseconds(on clock: clockid_t) -> Int {
    var time = timespec()
    clock_gettime(clock, &time)
    return time.tv_sec * 1_000_000_000 + time.tv_nsec
  }
}
