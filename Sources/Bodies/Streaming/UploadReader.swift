package import Core
package import JSON

/// Reads the values of an upload that may have no end, a bounded part at a time.
package struct UploadReader {
  /// The values of `as=` on `/stream`.
  package enum Format: String, CaseIterable {
    /// Each line is a JSON value.
    case json
    /// Each line is a string.
    case lines
    /// Each event's data is a value.
    case sse
  }

  /// What the caller of `read` is to do next.
  package enum Progress {
    /// It may have more values without more input.
    case hasMore
    case needsInput
    case finished
  }

  private var decoder: ContentDecoder
  private let isCompressed: Bool
  private var splitter: any ValueSplitter

  package init(_ format: Format, encoding: BodyEncoding, skipsBadInput: Bool, limits: Limits) {
    decoder = ContentDecoder(encoding)
    isCompressed = encoding.isCompressed
    splitter =
      format == .sse
      ? EventReader(skipsBadEvents: skipsBadInput, limits: limits)
      : LineReader(asText: format == .lines, skipsBadLines: skipsBadInput, limits: limits)
  }

  /// How many bad lines or events were passed over.
  package var skipped: Int { splitter.skipped }

  /// The memory that it holds for a value of which only a part has come.
  package var footprint: Int { splitter.footprint }

  /// Adds a piece of the body, which may be cut anywhere.
  package mutating func append(_ piece: ArraySlice<UInt8>, isLast: Bool) {
    decoder.append(piece, isLast: isLast)
  }

  /// Adds the values that the next part of the input completes. After an error, those that came
  /// before it are in `batch`. A value that does not have `type` is bad input.
  package mutating func read(into batch: inout ValueBatch, requiring type: ValueType? = nil)
    throws(BodyError) -> Progress
  {
    splitter.type = type
    while let text = try decoder.next() {
      try splitter.read(text, from: decoder.charset, into: &batch)
      if decoder.isAtEnd {
        try splitter.finish(into: &batch)
        return .finished
      }
      if isCompressed { return .hasMore }
    }
    return .needsInput
  }
}

/// Finds the values in text that comes in pieces. It holds no more than a value's limit.
protocol ValueSplitter {
  var skipped: Int { get }
  var footprint: Int { get }
  /// The type that each value must have.
  var type: ValueType? { get set }

  /// The text is UTF-8 that was converted from the charset.
  mutating func read(_ text: ArraySlice<UInt8>, from charset: Charset, into batch: inout ValueBatch)
    throws(BodyError)

  /// The text has ended cleanly.
  mutating func finish(into batch: inout ValueBatch) throws(BodyError)
}
