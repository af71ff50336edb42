package import Core
import Log
package import Subjects

/// Values of one stream, ready to send. It is never empty.
///
/// Subscribers on one loop that are owed the same values get the same object, so a sink can encode
/// it once and know it again by its identity.
package final class Batch {
  /// One value, with what its event says about it.
  package struct Value {
    /// Minified JSON.
    package let bytes: [UInt8]
    package var id: EventID
    package let time: Timestamp
  }

  /// Set if the values are a subject's own, with its ids, so that a sink need not take them apart.
  package let page: Page?
  package let stream: StreamName
  package let count: Int
  /// About what it takes on the wire.
  package let weight: Int
  private let listed: [Value]

  init(_ values: [Value], weighing weight: Int? = nil, from stream: StreamName) {
    page = nil
    listed = values
    self.stream = stream
    count = values.count
    self.weight = weight ?? values.reduce(0) { $0 + $1.weight }
  }

  init(_ page: Page) {
    self.page = page
    listed = []
    stream = StreamName(subject: page.subject)
    count = page.records.count
    weight = page.weight
  }

  package var values: [Value] {
    guard let page else { return listed }
    return page.records.map {
      Value(
        bytes: $0.bytes, id: .subjects(.subject(page.position(after: $0))), time: page.date(of: $0))
    }
  }
}

extension Batch.Value {
  var weight: Int { bytes.count + Page.framing }
}
