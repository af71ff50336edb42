import CNATS
import Core

/// A subscription, whose messages come on a loop until it is closed.
final class Listener {
  /// What libnats's thread holds, from subscribing until it says that it is done.
  private final class Route: Sendable {
    let listener: LoopBound<Listener>

    init(_ listener: LoopBound<Listener>) { self.listener = listener }
  }

  private var subscription: OpaquePointer?
  private var receive: ((Message) -> Void)?

  init(
    to subject: String, on connection: OpaquePointer?, loop: Loop,
    receive: @escaping (Message) -> Void
  ) {
    self.receive = receive
    let route = Unmanaged.passRetained(Route(LoopBound(self, on: loop)))
    let status = natsConnection_Subscribe(
      &subscription, connection, subject,
      { _, _, received, route in
        guard let received, let route else { return }
        let message = Message(received)
        natsMsg_Destroy(received)
        Unmanaged<Route>.fromOpaque(route).takeUnretainedValue().listener.send {
          $0.receive?(message)
        }
      }, route.toOpaque())
    guard status == NATS_OK else {
      route.release()
      return
    }
    // A consumer's flow control is what bounds it.
    natsSubscription_SetPendingLimits(subscription, -1, -1)
    natsSubscription_SetOnCompleteCB(
      subscription, { if let route = $0 { Unmanaged<Route>.fromOpaque(route).release() } },
      route.toOpaque())
  }

  func close() {
    receive = nil
    natsSubscription_Destroy(subscription.take())
  }
}
