package import Core

/// A published value, as a run's source reads it from a log.
package struct Publication: Sendable {
  /// Minified JSON.
  package var bytes: [UInt8]
  package var subject: Name
  package var time: Timestamp
  /// Its place among all the store's publishes.
  package var sequence: UInt64
  /// How many times pipelines have published it, or a value that it derives from. A limit on this
  /// stops loops of pipelines.
  package var hops: Int

  package init(bytes: [UInt8], subject: Name, time: Timestamp, sequence: UInt64, hops: Int) {
    self.bytes = bytes
    self.subject = subject
    self.time = time
    self.sequence = sequence
    self.hops = hops
  }
}
