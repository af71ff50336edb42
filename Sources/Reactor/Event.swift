import CLibevent
import Core

/// A libevent event that calls a closure on a timeout, a signal, or a descriptor's readiness.
///
/// libevent holds an unretained pointer to this object, and the event is freed with it.
final class Event {
  private var event: OpaquePointer?
  private let action: () -> Void

  /// `kinds` are libevent's `EV_` flags. An event with none of them is a timeout.
  init(
    on base: OpaquePointer, descriptor: Int32 = -1, kinds: Int32 = 0, action: @escaping () -> Void
  ) {
    self.action = action
    event = event_new(
      base, descriptor, Int16(kinds),
      { _, _, context in
        guard let context else { return }
        // The action may release the last reference to its own event.
        let event = Unmanaged<Event>.fromOpaque(context).takeUnretainedValue()
        withExtendedLifetime(event) { event.action() }
      }, Unmanaged.passUnretained(self).toOpaque())
  }

  deinit { if let event { event_free(event) } }

  var isEnabled: Bool {
    event.map { event_pending($0, Int16(EV_TIMEOUT | EV_READ | EV_SIGNAL), nil) != 0 } ?? false
  }

  func enable() { if let event { event_add(event, nil) } }

  func enable(after delay: Interval) {
    guard let event else { return }
    let microseconds = max(0, delay.nanoseconds / 1000) + 1
    var timeout = timeval(tv_sec: microseconds / 1_000_000, tv_usec: microseconds % 1_000_000)
    event_add(event, &timeout)
  }
}
