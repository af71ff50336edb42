import Core
import JSON

/// Reads a value from each line of an upload, in pieces that may be cut anywhere.
///
/// It holds one unfinished line, and no more of that than a value's limit.
struct LineReader: ValueSplitter {
  /// How many bad lines were passed over.
  private(set) var skipped = 0
  var type: ValueType?

  private let asText: Bool
  private let skipsBadLines: Bool
  private let limits: Limits
  private var charset = Charset.utf8
  private var lineNumber = 1
  private var unfinished: [UInt8] = []
  /// Whether the current line is too long, and has been counted as skipped.
  private var isDiscarding = false

  init(asText: Bool, skipsBadLines: Bool, limits: Limits) {
    self.asText = asText
    self.skipsBadLines = skipsBadLines
    self.limits = limits
  }

  var footprint: Int { unfinished.capacity }

  /// Adds the values of the lines that this piece completes. A bad line ends the reading: the
  /// error has its `line`, and the values before it stay in `batch`.
  mutating func read(
    _ text: ArraySlice<UInt8>, from charset: Charset, into batch: inout ValueBatch
  ) throws(BodyError) {
    self.charset = charset
    let bytes = text.span
    guard bytes.firstIndex(of: UInt8(ascii: "\n"), from: 0) != nil else { return try hold(text) }
    batch.reserveCapacity(bytes: batch.bytes.count + unfinished.count + text.count)
    let base = text.startIndex
    var start = 0
    while let end = bytes.firstIndex(of: UInt8(ascii: "\n"), from: start) {
      if takeIfPlain(bytes.extracting(start..<end), into: &batch) {
        lineNumber += 1
      } else {
        try endLine(with: text[base + start..<base + end], into: &batch)
      }
      start = end + 1
    }
    try hold(text[(base + start)...])
  }

  /// Takes a last line that has no line break.
  mutating func finish(into batch: inout ValueBatch) throws(BodyError) {
    if !unfinished.isEmpty { try endLine(with: [], into: &batch) }
  }

  /// The fast path, for a complete line of valid JSON. `endLine` handles every other line.
  private func takeIfPlain(_ line: Span<UInt8>, into batch: inout ValueBatch) -> Bool {
    guard unfinished.isEmpty, !isDiscarding, !asText, type == nil, line.count <= limits.value else {
      return false
    }
    var isValid = false
    batch.append { isValid = Minifier.append(ifValid: line, maxDepth: limits.jsonDepth, to: &$0) }
    return isValid
  }

  private mutating func hold(_ part: ArraySlice<UInt8>) throws(BodyError) {
    guard !isDiscarding else { return }
    // The one byte too many may be the CR of a CRLF.
    guard unfinished.count + part.count - 1 > limits.value else {
      return unfinished.append(contentsOf: part)
    }
    unfinished = []
    isDiscarding = true
    try reject(.valueTooLarge(limit: limits.value))
  }

  private mutating func endLine(
    with tail: ArraySlice<UInt8>, into batch: inout ValueBatch
  ) throws(BodyError) {
    defer {
      unfinished = []
      isDiscarding = false
      lineNumber += 1
    }
    if !unfinished.isEmpty { try hold(tail) }
    guard !isDiscarding else { return }
    let line = unfinished.isEmpty ? tail : unfinished[...]
    do {
      try batch.append(requiring: type) { batch throws(BodyError) in
        try append(line.last == UInt8(ascii: "\r") ? line.dropLast() : line, to: &batch)
      }
    } catch {
      try reject(error)
    }
  }

  private func append(_ line: ArraySlice<UInt8>, to batch: inout ValueBatch) throws(BodyError) {
    guard line.count <= limits.value else { throw .valueTooLarge(limit: limits.value) }
    try charset.checkForInvalidBytes(in: line)
    if asText { return try batch.append(text: line, limit: limits.value) }
    guard !line.allSatisfy(\.isWhiteSpace) else { return }
    do {
      try batch.append { bytes throws(JSONSyntaxError) in
        try Minifier.single(line, maxDepth: limits.jsonDepth, into: &bytes)
      }
    } catch {
      throw BodyError(
        error,
        advice: "A stream takes one JSON value a line. Add as=lines to the URL to publish "
          + "plain text, or onError=skip to pass over bad lines.")
    }
  }

  private mutating func reject(_ error: BodyError) throws(BodyError) {
    guard skipsBadLines else { throw error.placed(onLine: lineNumber) }
    skipped += 1
  }
}
