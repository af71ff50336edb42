package import Core
package import Transport

/// What the connections of one loop share, whichever version of HTTP they speak.
///
/// It belongs to that loop. Each connection refers to it, rather than keeping its own copy of these.
package final class ConnectionContext {
  package let loop: Loop
  package let limits: Limits
  /// How long a streamed response may be silent before its delegate is told that it is idle.
  package let heartbeat: Interval
  package let responder: any Responder
  package let traffic: TrafficMetrics
  /// Takes over a connection whose client speaks HTTP/2 by prior knowledge. It is `nil` under TLS,
  /// where only ALPN may choose HTTP/2.
  package var makeHTTP2Handler: ((any Transport, _ isOverLimit: Bool) -> any TransportHandler)?
  /// A buffer in which a connection may put a response together, so that it need not allocate one.
  /// It is empty between uses.
  package var scratchBuffer: [UInt8] = []

  private var cachedHeaders = Headers()
  /// The second that the `Date` in `cachedHeaders` names.
  private var cachedSecond = Int.min

  package init(
    loop: Loop, limits: Limits, heartbeat: Interval, responder: any Responder,
    traffic: TrafficMetrics = TrafficMetrics()
  ) {
    self.loop = loop
    self.limits = limits
    self.heartbeat = heartbeat
    self.responder = responder
    self.traffic = traffic
  }

  /// Counts a connection as open, and returns whether the server's limit has room for it.
  package func admitConnection() -> Bool { traffic.connectionDidOpen() <= limits.connections }

  /// The headers of every response: the responder's own, and `Date`. They are made once a second.
  package var commonHeaders: Headers {
    let now = loop.date
    let second = now.microseconds / 1_000_000
    if second != cachedSecond {
      cachedSecond = second
      cachedHeaders = responder.commonHeaders
      cachedHeaders.add("Date", now.httpDate)
    }
    return cachedHeaders
  }
}
