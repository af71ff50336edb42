package import Core
package import Reactor
import Signals
package import Streams

/// Makes one loop's requests with libcurl, which is set up when the first is allowed out.
package final class CurlOutbound: Outbound {
  private let eventLoop: EventLoop
  private let allowedHosts: [AllowedHost]
  private let limits: Limits
  private lazy var multi = Multi(on: eventLoop)

  package init(on eventLoop: EventLoop, allowing hosts: [AllowedHost], limits: Limits) {
    self.eventLoop = eventLoop
    self.limits = limits
    allowedHosts = hosts
  }

  package func send(
    _ request: OutboundRequest, handler: @escaping (OutboundEvent) -> Void
  ) -> any OutboundCall {
    Call(request, through: self, on: eventLoop.loop, handler: handler)
  }

  /// The only way to a transfer, so that no hop escapes the check.
  func start(
    _ request: OutboundRequest, at location: Location, handler: @escaping (OutboundEvent) -> Void
  ) throws(StreamError) -> Transfer {
    let origin = location.origin
    guard allowedHosts.contains(where: { $0.admits(origin) }) else {
      throw StreamError(
        code: "forbidden_host",
        message:
          "Weir may not call \("\(origin.host):\(origin.port)".quoted). See --allow-outbound.")
    }
    guard let multi, let easy = Easy(request, to: location) else {
      throw StreamError(code: "network", message: "libcurl could not prepare the request.")
    }
    let transfer = Transfer(easy, on: eventLoop.loop, limits: limits, handler: handler)
    multi.add(transfer)
    return transfer
  }

  func abort(_ transfer: Transfer) {
    transfer.silence()
    multi?.remove(transfer)
  }
}
