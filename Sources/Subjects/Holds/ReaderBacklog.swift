package import Core

/// What it costs that one durable reader is behind.
package struct ReaderBacklog: Sendable {
  package let reader: Name
  /// The size of the values that retention would have removed, in the subjects where this reader is
  /// the slowest.
  package internal(set) var bytes = 0
  /// The publishes that wait until it catches up.
  package internal(set) var blocked = 0
}
