import CLibevent
package import Core
import Glibc

/// Drives a `Loop` with libevent.
///
/// Each pass has three phases. The event loop waits for sockets, signals, mail or the next timer and
/// handles the sockets; then it delivers the mail and fires the timers; then it runs the jobs.
///
/// An event loop belongs to the thread that calls `run`, and other threads reach it only through
/// `loop.mailbox`. Since they may post at any time, it must last as long as the process.
package final class EventLoop {
  package let loop: Loop
  let base: OpaquePointer
  /// Called after each of the three phases of a pass.
  var didFinishPhase: () -> Void = {}

  private var events: [Event] = []
  /// Ends the wait when the next timer is due. The `Loop` itself decides which timers fire.
  private let timeout: Event
  private var timeoutDeadline: Instant?
  private var isRunning = true

  package init() throws(SystemError) {
    // The mailbox writes to this descriptor to end the wait.
    let wakeDescriptor = eventfd(0, Int32(EFD_NONBLOCK | EFD_CLOEXEC))
    guard wakeDescriptor >= 0, let base = event_base_new() else {
      throw SystemError(cannot: "create an event loop")
    }
    self.base = base
    loop = Loop(clock: SystemClock(), mailbox: Mailbox { eventfd_write(wakeDescriptor, 1) })
    timeout = Event(on: base) {}
    register(
      Event(on: base, descriptor: wakeDescriptor, kinds: EV_READ | EV_PERSIST) {
        var count: eventfd_t = 0
        eventfd_read(wakeDescriptor, &count)
      })
  }

  /// Runs the action on this loop whenever the signal arrives. libevent lets only one loop in a
  /// process handle signals.
  package func onSignal(_ number: Int32, perform action: @escaping () -> Void) {
    register(Event(on: base, descriptor: number, kinds: EV_SIGNAL | EV_PERSIST, action: action))
  }

  /// Turns the loop on the calling thread until `stop` is called.
  package func run() {
    while isRunning {
      let mayWait = !loop.hasJobs && armTimeout() && loop.mailbox.fallAsleep()
      event_base_loop(base, mayWait ? EVLOOP_ONCE : EVLOOP_ONCE | EVLOOP_NONBLOCK)
      if mayWait { loop.mailbox.wakeUp() }
      didFinishPhase()
      loop.deliverMailAndFireTimers()
      didFinishPhase()
      loop.runJobs()
      didFinishPhase()
    }
  }

  package func stop() { isRunning = false }

  private func register(_ event: Event) {
    event.enable()
    events.append(event)
  }

  /// Makes the wait end at the next timer. Returns `false` if that timer is already due.
  private func armTimeout() -> Bool {
    guard let deadline = loop.nextDeadline else { return true }
    let now = loop.now
    guard deadline > now else { return false }
    if deadline != timeoutDeadline || !timeout.isEnabled { timeout.enable(after: deadline - now) }
    timeoutDeadline = deadline
    return true
  }
}
