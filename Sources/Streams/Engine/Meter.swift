/// Counts a run's work in steps, each about as long as one step of a jq program. Steps rather than
/// time decide when a run yields, so a run behaves the same on every machine.
package final class Meter {
  private static let bytesPerStep = 16

  package private(set) var steps = 0

  package init() {}

  package func spend(steps: Int) { self.steps += steps }

  /// Pays for reading, copying or comparing this much JSON text.
  package func spend(bytes: Int) { steps += bytes / Self.bytesPerStep }
}
