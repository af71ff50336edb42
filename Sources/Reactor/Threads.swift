import CLibevent
package import Core
import Glibc

/// Hands an event loop to a new thread for good. The caller must not touch it again.
///
/// The stack is sized for the deepest expression allowed, whatever the system's default is.
func startThread(running eventLoop: EventLoop) throws(SystemError) {
  var attributes = pthread_attr_t()
  pthread_attr_init(&attributes)
  defer { pthread_attr_destroy(&attributes) }
  pthread_attr_setstacksize(&attributes, 16 << 20)
  var thread = pthread_t()
  let code = pthread_create(
    &thread, &attributes,
    { eventLoop in
      if let eventLoop { Unmanaged<EventLoop>.fromOpaque(eventLoop).takeRetainedValue().run() }
      return nil
    }, Unmanaged.passRetained(eventLoop).toOpaque())
  guard code == 0 else { throw SystemError(cannot: "start a thread", code: code) }
}

/// Starts a loop that has no connections, for slow work, and returns the way to it.
package func startBackgroundLoop() throws -> Mailbox { try startBackgroundLoop(\.mailbox) }

/// The same, once `prepare` has given the loop its objects.
package func startBackgroundLoop<Way: Sendable>(_ prepare: (Loop) throws -> Way) throws -> Way {
  let eventLoop = try EventLoop()
  let way = try prepare(eventLoop.loop)
  try startThread(running: eventLoop)
  return way
}

/// How many cores this process may run on.
package func usableCores() -> Int { max(1, Int(weir_usable_cores())) }
