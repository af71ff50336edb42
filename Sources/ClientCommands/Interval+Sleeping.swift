import Core
import Glibc

extension Interval {
  /// Blocks the thread for this long, or until it handles a signal.
  func sleep() {
    var time = timespec(tv_sec: nanoseconds / 1_000_000_000, tv_nsec: nanoseconds % 1_000_000_000)
    nanosleep(&time, nil)
  }
}
