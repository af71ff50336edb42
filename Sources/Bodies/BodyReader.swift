package import Core
import JSON

/// Turns the whole body of a request into values.
package struct BodyReader: Sendable {
  private enum Format: Equatable {
    case value, sequence, formOrSequence
    case override(Interpretation)
  }

  /// The most memory that reading a decompressed body takes, as a multiple of its size. The worst
  /// case is empty lines: each byte becomes a string of two bytes, whose offset takes eight more.
  package static let maxExpansion = 10

  private static let plainTextAdvice = "To publish plain text, add as=text to the URL."

  private let format: Format
  /// How the body is compressed, and its charset.
  package let encoding: BodyEncoding
  private let limits: Limits

  /// Refuses a media type or an encoding that it cannot read, so that the body need not be received.
  package init(
    contentType: ArraySlice<UInt8>?, contentEncoding: ArraySlice<UInt8>?,
    as interpretation: Interpretation?, limits: Limits
  ) throws(BodyError) {
    self.limits = limits
    if interpretation == nil, contentEncoding == nil,
      contentType?.matches("application/json") == true
    {
      format = .value
      encoding = .plain
    } else {
      encoding = try BodyEncoding(contentType: contentType, contentEncoding: contentEncoding)
      format = try Self.format(of: ContentType(contentType), as: interpretation)
    }
  }

  /// Decompresses the body, if it is compressed.
  package func inflate(_ body: ArraySlice<UInt8>) throws(BodyError) -> ArraySlice<UInt8> {
    try encoding.inflate(body, limit: limits.body)
  }

  /// Reads all the values of a decompressed body, and throws if there are none. `headers` is called
  /// only for `as=request`.
  package func values(
    in body: ArraySlice<UInt8>, headers: () -> [(name: String, value: String)]
  ) throws(BodyError) -> ValueBatch {
    try Self.checkSize(of: body, limits: limits)
    let isPlainJSON =
      encoding.charset == .utf8 && body.first.map { (1..<0x80).contains($0) } == true
    if case .value = format, isPlainJSON { return try value(in: body) }
    return try values(inAny: body, headers: headers)
  }

  private func values(
    inAny body: ArraySlice<UInt8>, headers: () -> [(name: String, value: String)]
  ) throws(BodyError) -> ValueBatch {
    // `as=request` keeps a byte order mark, because a webhook's signature covers it too.
    var transcoder = Transcoder(
      declared: encoding.charset, keepsMark: format == .override(.request))
    let text = try transcoder.convert(whole: body, limit: limits.body)
    guard !text.isEmpty else {
      throw BodyError(.badRequest, "The body is empty. Send a JSON value, such as 21.5 or null.")
    }

    var batch = ValueBatch()
    switch format {
    case .value:
      batch = try value(in: text)
    case .formOrSequence where Form.isReal(text):
      try batch.append(limit: limits.value) { json throws(BodyError) in
        try Form.write(text, escapedIn: transcoder.charset, limit: limits.value, to: &json)
      }
    case .sequence, .formOrSequence, .override(.json):
      batch = try sequence(in: text)
    case .override(.items):
      batch = try values(of: Minifier(elementsOf: text, maxDepth: limits.jsonDepth), in: text)
    case .override(.text):
      try batch.append(text: text, limit: limits.value)
    case .override(.lines):
      var lines = LineReader(asText: true, skipsBadLines: false, limits: limits)
      try lines.read(text, from: .utf8, into: &batch)
      try lines.finish(into: &batch)
    case .override(.request):
      try batch.append(limit: limits.value) { json throws(BodyError) in
        try RequestEnvelope.write(headers: headers(), body: text, limit: limits.value, to: &json)
      }
    }
    guard !batch.isEmpty else {
      throw BodyError(.badRequest, "The body holds no value to publish. Send at least one.")
    }
    return batch
  }

  /// The body's one JSON value, minified, whatever the media type. `limit` bounds its decoded text.
  package static func document(
    in body: ArraySlice<UInt8>, encoding: BodyEncoding, limit: Int, limits: Limits
  ) throws(BodyError) -> [UInt8] {
    try checkSize(of: body, limits: limits)
    var transcoder = Transcoder(declared: encoding.charset)
    let text = try transcoder.convert(whole: encoding.inflate(body, limit: limit), limit: limit)
    guard !text.isEmpty else { throw BodyError(.badRequest, "The body is empty. Send JSON.") }
    do {
      return try Minifier.single(text, maxDepth: limits.jsonDepth)
    } catch {
      throw BodyError(error)
    }
  }

  private static func format(
    of contentType: ContentType, as interpretation: Interpretation?
  ) throws(BodyError) -> Format {
    if let interpretation { return .override(interpretation) }
    if contentType.isJSONSequence { return .sequence }
    if contentType.isJSON { return .value }
    if contentType.isForm { return .formOrSequence }
    throw BodyError(
      .unsupportedMediaType,
      "Weir does not read \(String(utf8: contentType.mediaType).quoted). Send application/json, "
        + "application/x-ndjson or a URL-encoded form. If it is JSON, add as=json to the URL. \(plainTextAdvice)"
    )
  }

  private static func checkSize(of body: ArraySlice<UInt8>, limits: Limits) throws(BodyError) {
    guard body.count > limits.body else { return }
    throw BodyError(
      .tooLarge,
      "The body is larger than the limit of \(limits.body.byteSizeDescription). "
        + "Send it in parts, or raise --max-body.")
  }

  private func value(in text: ArraySlice<UInt8>) throws(BodyError) -> ValueBatch {
    let value: [UInt8]
    do {
      value = try Minifier.single(text, maxDepth: limits.jsonDepth)
    } catch {
      let isBatch = (try? sequence(in: text))?.isEmpty == false
      let batchAdvice =
        isBatch ? "To publish them all, add as=json to the URL or send application/x-ndjson. " : ""
      throw BodyError(error, advice: batchAdvice + Self.plainTextAdvice)
    }
    guard value.count <= limits.value else { throw .valueTooLarge(limit: limits.value) }
    return ValueBatch(value)
  }

  private func sequence(in text: ArraySlice<UInt8>) throws(BodyError) -> ValueBatch {
    try values(of: Minifier(text, maxDepth: limits.jsonDepth), in: text)
  }

  private func values(
    of minifier: consuming Minifier, in text: ArraySlice<UInt8>
  ) throws(BodyError) -> ValueBatch {
    var batch = ValueBatch()
    batch.reserveCapacity(bytes: text.count)
    while true {
      let start = batch.bytes.count
      do {
        try batch.append { bytes throws(JSONSyntaxError) in _ = try minifier.next(into: &bytes) }
      } catch {
        throw BodyError(error, advice: Self.plainTextAdvice)
      }
      let size = batch.bytes.count - start
      if size == 0 { return batch }
      if size > limits.value { throw .valueTooLarge("Value \(batch.count)", limit: limits.value) }
    }
  }
}
