import CLibevent
import Glibc

/// Watches the sockets of clients that send nothing until they disconnect, such as subscribers.
///
/// These sockets are in an epoll set of their own, which has one libevent event for all of them.
/// That saves each socket 128 bytes. The kernel holds an unretained pointer to each socket, so a
/// socket must be removed before it is freed.
final class IdleSocketSet {
  /// Any further ready sockets are reported again in the next turn.
  private static let maxEventsPerTurn = 64

  private let epoll = epoll_create1(Int32(EPOLL_CLOEXEC))
  private var watcher: DescriptorWatcher?

  init(on eventLoop: EventLoop) {
    guard epoll >= 0 else { return }
    watcher = DescriptorWatcher(epoll, until: .readable, on: eventLoop) { [unowned self] in
      handleReadySockets()
    }
  }

  /// Returns `false` if the kernel has no room for the socket.
  func add(_ socket: Socket, at descriptor: Int32) -> Bool {
    var interest = epoll_event()
    interest.events = EPOLLIN.rawValue
    interest.data.ptr = Unmanaged.passUnretained(socket).toOpaque()
    return epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &interest) == 0
  }

  func remove(_ descriptor: Int32) { epoll_ctl(epoll, EPOLL_CTL_DEL, descriptor, nil) }

  private func handleReadySockets() {
    var events = [epoll_event](repeating: epoll_event(), count: Self.maxEventsPerTurn)
    let count = epoll_wait(epoll, &events, Int32(Self.maxEventsPerTurn), 0)
    // Every socket is retained before any is handled, since handling one may close another.
    let ready = events.prefix(max(0, Int(count))).map {
      Unmanaged<Socket>.fromOpaque($0.data.ptr).takeUnretainedValue()
    }
    for socket in ready { socket.handle(EV_READ) }
  }
}
