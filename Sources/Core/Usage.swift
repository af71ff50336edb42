/// The process's use of its machine, for metrics.
package struct Usage: Sendable {
  package var residentBytes = 0
  package var processorSeconds = 0.0
  package var maxOpenFiles = 0

  package init() {}
}
