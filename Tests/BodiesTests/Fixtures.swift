import Bodies
import Core

let json = "application/json"
let ndjson = "application/x-ndjson"
let form = "application/x-www-form-urlencoded"

extension Limits {
  static let tight: Limits = {
    var limits = Limits()
    limits.value = 16
    limits.body = 64
    limits.jsonDepth = 2
    return limits
  }()
}

extension String {
  var bytes: [UInt8] { Array(utf8) }
  var littleEndian: [UInt8] { utf16.flatMap { [UInt8($0 & 0xff), UInt8($0 >> 8)] } }
  var bigEndian: [UInt8] { utf16.flatMap { [UInt8($0 >> 8), UInt8($0 & 0xff)] } }
}

extension [UInt8] {
  /// These bytes in the middle of a larger array, as a body is in a connection's buffer.
  var embedded: ArraySlice<UInt8> { ([0x0a] + self + [0x22]).dropFirst().dropLast() }
}

extension ValueBatch {
  var texts: [String] { map { String(utf8: $0) } }
}

/// The JSON texts that a `POST` of this body publishes.
func publish(
  _ body: [UInt8], _ type: String? = nil, as interpretation: Interpretation? = nil,
  limits: Limits = Limits(), headers: [(name: String, value: String)] = []
) throws(BodyError) -> [String] {
  try BodyReader(
    contentType: type?.bytes.embedded, contentEncoding: nil, as: interpretation, limits: limits
  )
  .values(in: body.embedded) { headers }.texts
}

extension UploadReader {
  /// Reads all that a piece gives.
  mutating func take(_ piece: [UInt8], isLast: Bool = false, into batch: inout ValueBatch)
    throws(BodyError)
  {
    append(piece.embedded, isLast: isLast)
    while try read(into: &batch) == .hasMore {}
  }
}
