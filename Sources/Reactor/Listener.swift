import CLibevent
import Core
import Glibc

/// The listening socket, which belongs to the main thread.
///
/// libevent holds an unretained pointer to this object until `close`.
final class Listener {
  /// How long accepting pauses after an error. Without descriptors, retrying at once would spin.
  private static let retryDelay = Interval.milliseconds(100)
  /// Caps what the kernel keeps for a stalled reader at about 120 KB, where it would keep 3 MB.
  private static let unsentLowWater: Int32 = 16 << 10

  let address: Address
  var onAccept: (Int32) -> Void = { Glibc.close($0) }

  private var listener: OpaquePointer?
  private var retryTimer: Timer?

  init(at wanted: Address, on eventLoop: EventLoop) throws(SystemError) {
    let type = SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue
    let descriptor = socket(wanted.family, Int32(type), 0)
    func set(_ option: Int32, to value: Int32, at level: Int) {
      var value = value
      setsockopt(descriptor, Int32(level), option, &value, socklen_t(MemoryLayout<Int32>.size))
    }
    guard descriptor >= 0 else { throw SystemError(cannot: "listen on \(wanted.authority)") }
    set(SO_REUSEADDR, to: 1, at: Int(SOL_SOCKET))
    if wanted.family == AF_INET6 { set(IPV6_V6ONLY, to: 0, at: IPPROTO_IPV6) }
    // Accepted sockets inherit these two options.
    set(TCP_NODELAY, to: 1, at: IPPROTO_TCP)
    set(TCP_NOTSENT_LOWAT, to: Self.unsentLowWater, at: IPPROTO_TCP)
    guard wanted.withSockaddr({ bind(descriptor, $0, $1) }) == 0, listen(descriptor, .max) == 0
    else {
      let code = errno
      Glibc.close(descriptor)
      throw SystemError(cannot: "listen on \(wanted.authority)", code: code)
    }
    address = Address(of: descriptor)

    listener = evconnlistener_new(
      eventLoop.base, { _, accepted, _, _, context in Listener.from(context)?.onAccept(accepted) },
      Unmanaged.passUnretained(self).toOpaque(),
      LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_DISABLED, 0,
      descriptor)
    guard let listener else { throw SystemError(cannot: "listen on \(wanted.authority)") }
    evconnlistener_set_error_cb(listener) { listener, context in
      evconnlistener_disable(listener)
      Listener.from(context)?.retryTimer?.set(after: Listener.retryDelay)
    }
    retryTimer = Timer(on: eventLoop.loop) { evconnlistener_enable(listener) }
  }

  /// Begins to accept. Until then, connections wait in the kernel's queue.
  func start() { if let listener { evconnlistener_enable(listener) } }

  func close() {
    retryTimer?.cancel()
    if let listener = listener.take() { evconnlistener_free(listener) }
  }

  private static func from(_ context: UnsafeMutableRawPointer?) -> Listener? {
    context.map { Unmanaged<Listener>.fromOpaque($0).takeUnretainedValue() }
  }
}
