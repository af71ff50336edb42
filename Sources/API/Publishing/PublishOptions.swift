import Bodies
import Core
import HTTP
import JSON
import Log
import Subjects

/// What the head of a `POST` says about the values in its body.
struct PublishOptions: Sendable {
  let subject: Name
  var key: String?
  let wait: Interval
  let reader: BodyReader
  let type: ValueType?
  /// Whether a signature has been found to be right for the body.
  var isSigned = false

  @inline(__always)
  func change(in body: ArraySlice<UInt8>, head: RequestHead) throws(BodyError) -> Change {
    // A retry may be compressed differently, so the digest is of the decompressed body.
    let body = try reader.inflate(body)
    var change = Change(to: subject, values: try reader.values(in: body) { head.headers })
    if let type { try change.values.check(against: type) }
    change.isUnsigned = !isSigned
    if let key { change.extras.key = IdempotencyKey(key, digest: Checksum(of: body).value) }
    return change
  }
}
