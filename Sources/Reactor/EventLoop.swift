import CLibevent
package import Core
import Glibc

/// Drives a `Loop` with libevent: waits for sockets, signals or the next timer, then turns it.
package final class EventLoop {
  package let loop: Loop
  let base: OpaquePointer
  /// Called after the sockets, after the mail and the timers, and after the jobs.
  var didFinishPhase: () -> Void = {}

  private var events: [Event] = []
  /// Only ends the wait. The loop's own heap decides which timers are due.
  private let alarm: Event
  private var alarmDeadline: Instant?
  private var isRunning = true

  /// It lasts as long as the process, since other threads may post to its mailbox at any time.
  package init() throws(SystemError) {
    let doorbell = eventfd(0, Int32(EFD_NONBLOCK | EFD_CLOEXEC))
    guard doorbell >= 0, let base = event_base_new() else {
      throw SystemError(cannot: "create an event loop")
    }
    self.base = base
    loop = Loop(clock: SystemClock(), mailbox: Mailbox { eventfd_write(doorbell, 1) })
    alarm = Event(on: base) {}
    keep(
      Event(on: base, descriptor: doorbell, kinds: EV_READ | EV_PERSIST) {
        var count: eventfd_t = 0
        eventfd_read(doorbell, &count)
      })
  }

  /// Only one loop in a process may take signals.
  package func onSignal(_ number: Int32, perform action: @escaping () -> Void) {
    keep(Event(on: base, descriptor: number, kinds: EV_SIGNAL | EV_PERSIST, action: action))
  }

  package func run() {
    while isRunning {
      let mayWait = !loop.hasJobs && setAlarm() && loop.mailbox.fallAsleep()
      event_base_loop(base, mayWait ? EVLOOP_ONCE : EVLOOP_ONCE | EVLOOP_NONBLOCK)
      if mayWait { loop.mailbox.wakeUp() }
      didFinishPhase()
      loop.attendToNews()
      didFinishPhase()
      loop.runJobs()
      didFinishPhase()
    }
  }

  package func stop() { isRunning = false }

  private func keep(_ event: Event) {
    event.enable()
    events.append(event)
  }

  /// Returns `false` if a timer is due already.
  private func setAlarm() -> Bool {
    guard let deadline = loop.nextDeadline else { return true }
    let now = loop.now
    guard deadline > now else { return false }
    if deadline != alarmDeadline || !alarm.isEnabled { alarm.enable(after: deadline - now) }
    alarmDeadline = deadline
    return true
  }
}
