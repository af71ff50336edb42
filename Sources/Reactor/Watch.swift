import CLibevent

/// Calls its action whenever a descriptor that someone else owns is ready, until it is dropped.
package final class Watch {
  package enum Readiness {
    case readable, writable
  }

  private let event: Event

  /// Drop it before the descriptor is closed.
  package init(
    _ descriptor: Int32, until readiness: Readiness, on eventLoop: EventLoop,
    action: @escaping () -> Void
  ) {
    let kinds = (readiness == .readable ? EV_READ : EV_WRITE) | EV_PERSIST
    event = Event(on: eventLoop.base, descriptor: descriptor, kinds: kinds, action: action)
    event.enable()
  }
}
