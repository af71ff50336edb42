package import Core

/// Counts the connections and the error responses of the whole server. Any thread may use it.
package final class TrafficMetrics: Sendable {
  /// The open connections that speak HTTP/2.
  package let http2Connections = Gauge()
  /// The HTTP/2 connections that were closed because their clients flooded them.
  package let http2Floods = Gauge()
  /// The TLS handshakes that were begun and not completed.
  package let failedHandshakes = Gauge()

  private let open = Gauge()
  private let accepted = Gauge()
  /// Successes are not counted, so that threads share no counter on the path of a publish.
  private let errors = Dictionary(
    uniqueKeysWithValues: Status.allCases.filter(\.isError).map { ($0, Gauge()) })

  package init() {}

  package var openConnections: Int { open.value }
  package var acceptedConnections: Int { accepted.value }

  /// How many responses have had each error status, in the order of the statuses.
  package var errorCounts: [(status: Status, count: Int)] {
    errors.map { (status: $0, count: $1.value) }.sorted { $0.status.rawValue < $1.status.rawValue }
  }

  /// Returns how many connections are open, including this one.
  package func connectionDidOpen() -> Int {
    accepted.add(1)
    return open.add(1)
  }

  package func connectionDidClose() { open.add(-1) }

  package func didRespond(with status: Status) {
    if status.isError { errors[status]?.add(1) }
  }
}
