package import Core

/// What the connections of all loops count together.
package final class Traffic: Sendable {
  package let openConnections = Gauge()
  package let acceptedConnections = Gauge()
  /// Only those of 400 and up are counted, which keeps this off the path of a publish.
  package let errors = Dictionary(
    uniqueKeysWithValues: Status.allCases.filter { $0.rawValue >= 400 }.map { ($0, Gauge()) })

  package init() {}
}
