import Subjects

/// Values of one stream, ready to send. It is never empty.
///
/// Subscribers on one loop that are owed the same values get the same object, so a sink can encode
/// it once and know it again by its identity.
package final class Batch {
  package struct Value {
    /// Minified JSON.
    package let bytes: [UInt8]
    package var id: EventID
  }

  package let values: [Value]
  package let stream: StreamName
  /// About what it takes on the wire.
  package let weight: Int

  init(_ values: [Value], from stream: StreamName) {
    self.values = values
    self.stream = stream
    weight = values.reduce(0) { $0 + $1.weight }
  }
}

extension Batch.Value {
  var weight: Int { bytes.count + Page.framing }
}
