import Core
import Signals
import Streams

/// A request and the redirects that it leads to, with a transfer for each hop.
///
/// The loop and then its transfer keep a call alive, until it ends or is cancelled. It starts as a
/// job, so that its handler is never called from within `send`.
final class Call: OutboundCall, Job {
  private static let maxRedirects = 10
  private static let redirectStatuses = [301, 302, 303, 307, 308]

  var isScheduled = false
  var isPaused = false {
    didSet { transfer?.isPaused = isPaused }
  }

  private let outbound: CurlOutbound
  private var request: OutboundRequest
  private var handler: ((OutboundEvent) -> Void)?
  private var url: ParsedURL?
  private var transfer: Transfer?
  private var redirectCount = 0

  init(
    _ request: OutboundRequest, through outbound: CurlOutbound, on loop: Loop,
    handler: @escaping (OutboundEvent) -> Void
  ) {
    self.request = request
    self.outbound = outbound
    self.handler = handler
    loop.schedule(self)
  }

  func run() { if handler != nil { startTransfer(to: ParsedURL(request.url)) } }

  func cancel() {
    handler = nil
    abortTransfer()
  }

  private func startTransfer(to next: ParsedURL?) {
    guard let next else {
      return fail(code: "forbidden_host", "Weir calls only well-formed http and https URLs.")
    }
    url = next
    do {
      transfer = try outbound.start(request, at: next, handler: receive)
      transfer?.isPaused = isPaused
    } catch {
      end(with: .failure(error))
    }
  }

  private func receive(_ event: OutboundEvent) {
    switch event {
    case .head(let status, let headers)
    where request.followsRedirects && Self.redirectStatuses.contains(status):
      guard let target = headers.first(where: { $0.name == "location" }) else { fallthrough }
      follow(target.value, status: status)
    case .head, .body: handler?(event)
    case .end, .interruption, .failure: end(with: event)
    }
  }

  private func follow(_ target: String, status: Int) {
    abortTransfer()
    redirectCount += 1
    guard redirectCount <= Self.maxRedirects else {
      return fail(code: "network", "There were more than \(Self.maxRedirects) redirects.")
    }
    let next = ParsedURL(target, relativeTo: url)
    request.redirect(status: status, isSameOrigin: next?.origin == url?.origin)
    startTransfer(to: next)
  }

  private func fail(code: String, _ message: String) {
    end(with: .failure(StreamError(code: code, message: message)))
  }

  private func end(with event: OutboundEvent) {
    abortTransfer()
    handler.take()?(event)
  }

  private func abortTransfer() { if let transfer = transfer.take() { outbound.abort(transfer) } }
}
