import CLibevent
package import Core
import Glibc

/// Runs an event loop on a new thread, which owns it from then on.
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

/// Starts a loop that has no connections, for slow work, and returns its mailbox.
package func startBackgroundLoop() throws -> Mailbox { try startBackgroundLoop(\.mailbox) }

/// Starts a loop that has no connections, after `prepare` has created the objects that live on it.
/// Returns what `prepare` does, which is how other threads reach those objects.
package func startBackgroundLoop<Handle: Sendable>(_ prepare: (Loop) throws -> Handle) throws
  -> Handle
{
  try startBackgroundEventLoop { try prepare($0.loop) }
}

/// Like `startBackgroundLoop`, for objects that have sockets of their own.
package func startBackgroundEventLoop<Handle: Sendable>(_ prepare: (EventLoop) throws -> Handle)
  throws -> Handle
{
  let eventLoop = try EventLoop()
  let handle = try prepare(eventLoop)
  try startThread(running: eventLoop)
  return handle
}

/// How many cores this process may run on.
package func usableCores() -> Int { max(1, Int(weir_usable_cores())) }
