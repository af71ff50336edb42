import Core

/// The compression and the charset of a request's or a reply's body, as its headers declare them.
package struct BodyEncoding: Sendable {
  /// The compressions that Weir reads, as the value of an `Accept-Encoding` header.
  package static let knownCodings = "gzip, deflate"
  /// UTF-8, uncompressed.
  package static let plain = Self(compression: nil, charset: .utf8)

  let compression: Compression?
  let charset: Charset

  package var isCompressed: Bool { compression != nil }

  /// Decompresses the body, if it is compressed. It throws as soon as the result exceeds `limit`.
  package func inflate(_ body: ArraySlice<UInt8>, limit: Int) throws(BodyError) -> ArraySlice<UInt8>
  {
    guard let inflater = compression.map(Inflater.init) else { return body }
    inflater.append(body)
    var inflated = ArraySlice<UInt8>()
    while let piece = try inflater.next() {
      guard piece.count <= limit - inflated.count else {
        throw .bodyTooLarge(limit: limit, once: "inflated")
      }
      inflated += piece
    }
    try inflater.finish()
    return inflated
  }

  /// The size of the body once it is decompressed, or `nil` if it is invalid or over `limit`.
  package func inflatedSize(of body: ArraySlice<UInt8>, limit: Int) -> Int? {
    try? inflate(body, limit: limit).count
  }
}

extension BodyEncoding {
  /// Refuses what it cannot decode, so that the body need not be received.
  package init(contentType: ArraySlice<UInt8>?, contentEncoding: ArraySlice<UInt8>?)
    throws(BodyError)
  {
    compression = try Self.compression(named: contentEncoding ?? [])
    charset = try ContentType(contentType).charset.map(Charset.init(declared:)) ?? .utf8
  }

  private static func compression(named coding: ArraySlice<UInt8>) throws(BodyError) -> Compression?
  {
    if coding.isEmpty || coding.matches("identity") { return nil }
    if coding.matches("gzip") || coding.matches("x-gzip") { return .gzip }
    if coding.matches("deflate") { return .deflate }
    throw BodyError(
      .unsupportedCoding,
      "Weir does not read the Content-Encoding \(String(utf8: coding).quoted). Use one of gzip and deflate, or none."
    )
  }
}
