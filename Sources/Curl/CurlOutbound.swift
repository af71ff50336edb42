package import Core
package import Reactor
import Signals
package import Streams

/// Makes the outgoing requests of one loop's pipelines, with libcurl.
///
/// It belongs to that loop. No request or redirect reaches a host that is not allowed, and libcurl is
/// not set up until a request has passed that check.
package final class CurlOutbound: Outbound {
  private let eventLoop: EventLoop
  private let isAllowed: (ParsedURL.Origin) -> Bool
  private let limits: Limits
  private lazy var multi = MultiHandle(on: eventLoop)

  package init(on eventLoop: EventLoop, allowing hosts: [AllowedHost], limits: Limits) {
    self.eventLoop = eventLoop
    self.limits = limits
    isAllowed = { origin in hosts.contains { $0.allows(origin) } }
  }

  /// Allows any host, but only by URLs that `isSecure` accepts.
  package init(forSecureURLsOn eventLoop: EventLoop, limits: Limits) {
    self.eventLoop = eventLoop
    self.limits = limits
    isAllowed = \.isSecure
  }

  /// Whether nobody on the network could forge the reply to a URL.
  package static func isSecure(_ url: String) -> Bool { ParsedURL(url)?.origin.isSecure ?? false }

  package func send(
    _ request: OutboundRequest, handler: @escaping (OutboundEvent) -> Void
  ) -> any OutboundCall {
    Call(request, through: self, on: eventLoop.loop, handler: handler)
  }

  package func allows(_ url: String) -> Bool {
    ParsedURL(url).map { isAllowed($0.origin) } ?? false
  }

  /// Every transfer is created here, so that no redirect escapes the check of its host.
  func start(
    _ request: OutboundRequest, at url: ParsedURL, handler: @escaping (OutboundEvent) -> Void
  ) throws(StreamError) -> Transfer {
    let origin = url.origin
    guard isAllowed(origin) else {
      let host =
        request.secretURL == nil
        ? "\(origin.host):\(origin.port)".quoted : "the host that the secret URL leads to"
      throw StreamError(
        code: "forbidden_host",
        message:
          "Weir may not call \(host). To allow it, start the server with --allow-outbound HOST:PORT."
      )
    }
    guard let multi, let easy = EasyHandle(request, to: url) else {
      throw StreamError(code: "network", message: "libcurl could not prepare the request.")
    }
    let transfer = Transfer(easy, on: eventLoop.loop, limits: limits, handler: handler)
    multi.add(transfer)
    return transfer
  }

  func abort(_ transfer: Transfer) {
    transfer.removeHandler()
    multi?.remove(transfer)
  }
}
