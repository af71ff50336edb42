import CLibevent

/// Calls an action on an event loop whenever a descriptor is ready, for as long as the watcher lives.
///
/// The watcher does not own the descriptor, and must be released before the descriptor is closed.
package final class DescriptorWatcher {
  /// What the descriptor has to be ready for.
  package enum Readiness {
    case readable, writable
  }

  private let event: Event

  package init(
    _ descriptor: Int32, until readiness: Readiness, on eventLoop: EventLoop,
    action: @escaping () -> Void
  ) {
    let kinds = (readiness == .readable ? EV_READ : EV_WRITE) | EV_PERSIST
    event = Event(on: eventLoop.base, descriptor: descriptor, kinds: kinds, action: action)
    event.enable()
  }
}
