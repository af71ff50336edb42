package import Core

/// The application behind the connections of one loop.
package protocol Responder: AnyObject {
  /// What every response has, besides `Date`.
  var commonHeaders: Headers { get }

  /// Called once the head has arrived. The exchange must be answered, now or later.
  func handle(_ exchange: Exchange)
  func response(to fault: HTTPFault) -> Response
}

/// What the connections of one loop have in common.
package final class ConnectionContext {
  let loop: Loop
  let limits: Limits
  package let heartbeat: Interval
  let responder: any Responder
  let traffic: Traffic
  private var scratch: [UInt8] = []
  private var dated = (second: Int.min, headers: Headers())

  /// `heartbeat` is how long a streamed response may be silent before it is told so.
  package init(
    loop: Loop, limits: Limits, heartbeat: Interval, responder: any Responder,
    traffic: Traffic = Traffic()
  ) {
    self.traffic = traffic
    self.loop = loop
    self.limits = limits
    self.heartbeat = heartbeat
    self.responder = responder
  }

  /// `Date` and the responder's own, which are put together once a second.
  var commonHeaders: Headers {
    let now = loop.date
    let second = now.microseconds / 1_000_000
    if second != dated.second {
      dated = (second, responder.commonHeaders)
      dated.headers.add("Date", now.httpDate)
    }
    return dated.headers
  }

  /// Lends an empty buffer, so that a small response needs no allocation.
  func withScratch(_ body: (inout [UInt8]) -> Void) {
    body(&scratch)
    scratch.removeAll(keepingCapacity: scratch.capacity <= 4 << 10)
  }
}
