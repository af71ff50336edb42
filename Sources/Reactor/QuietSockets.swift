import CLibevent
import Glibc

/// Watches the sockets of subscribers, which send nothing until they hang up.
///
/// They share one libevent event, on an epoll set of their own, which saves each of them 128 bytes.
/// The kernel holds an unretained pointer to each socket, until that is removed.
final class QuietSockets {
  /// Each turn takes no more than this many, and the rest keep.
  private static let batch = 64

  private let set = epoll_create1(Int32(EPOLL_CLOEXEC))
  private var watch: Watch?

  init(on eventLoop: EventLoop) {
    guard set >= 0 else { return }
    watch = Watch(set, until: .readable, on: eventLoop) { [unowned self] in serve() }
  }

  /// Returns `false` if the kernel has no room for it.
  func add(_ socket: Socket, at descriptor: Int32) -> Bool {
    var interest = epoll_event()
    interest.events = EPOLLIN.rawValue
    interest.data.ptr = Unmanaged.passUnretained(socket).toOpaque()
    return epoll_ctl(set, EPOLL_CTL_ADD, descriptor, &interest) == 0
  }

  func remove(_ descriptor: Int32) { epoll_ctl(set, EPOLL_CTL_DEL, descriptor, nil) }

  private func serve() {
    var events = [epoll_event](repeating: epoll_event(), count: Self.batch)
    let count = epoll_wait(set, &events, Int32(Self.batch), 0)
    // All are retained first, since one may cause another to close.
    let ready = events.prefix(max(0, Int(count))).map {
      Unmanaged<Socket>.fromOpaque($0.data.ptr).takeUnretainedValue()
    }
    for socket in ready { socket.handle(EV_READ) }
  }
}
