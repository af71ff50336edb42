import Bodies
import Core
import JSON

/// How the text of a file is divided into values.
package enum InputFormat: String, CaseIterable, Sendable {
  /// JSON values with white space between them, on one line each or not.
  case json
  /// Each line is a string.
  case lines
  /// The elements of one JSON array.
  case items

  /// The most that is held of one value. The server has its own limit, which is usually far lower.
  static let largestValue = 64 << 20

  func makeReader() -> any InputReader {
    switch self {
    case .json: JSONSequenceReader()
    case .lines: TextLineReader()
    case .items: ArrayReader()
    }
  }
}

/// Finds the values in a file that comes in pieces. A byte order mark gives the charset.
protocol InputReader {
  /// Adds the values that a piece completes. After an error, those before it are in `batch`.
  mutating func read(_ piece: ArraySlice<UInt8>, isLast: Bool, into batch: inout ValueBatch) throws
}

private struct TextLineReader: InputReader {
  private var reader: UploadReader

  init() {
    var limits = Limits()
    limits.value = InputFormat.largestValue
    reader = UploadReader(.lines, encoding: .plain, skipsBadInput: false, limits: limits)
  }

  mutating func read(_ piece: ArraySlice<UInt8>, isLast: Bool, into batch: inout ValueBatch) throws
  {
    reader.append(piece, isLast: isLast)
    do {
      _ = try reader.read(into: &batch)
    } catch {
      // The error's own advice is about headers and the server's flags.
      let fault =
        error.kind == .tooLarge ? "is too long" : "is not UTF-8. Convert the file with iconv"
      throw CommandError("Line \(error.line ?? 1) \(fault).")
    }
  }
}

/// An array is one document, so it is read whole, and has no values unless all of it is valid.
private struct ArrayReader: InputReader {
  private var decoder = ContentDecoder(.plain)
  private var text = ArraySlice<UInt8>()

  mutating func read(_ piece: ArraySlice<UInt8>, isLast: Bool, into batch: inout ValueBatch) throws
  {
    decoder.append(piece, isLast: isLast)
    while let part = try decoder.next() { text += part }
    guard isLast else { return }
    var elements = ValueBatch()
    do {
      try elements.append(contentsOf: Minifier(elementsOf: text, maxDepth: Limits.deepestJSON))
    } catch {
      throw CommandError("Line \(error.line), column \(error.column): \(error.message)")
    }
    batch = elements
  }
}

extension ValueBatch {
  /// Adds all the values that a minifier finds before the end or an error.
  mutating func append(contentsOf minifier: consuming Minifier) throws(JSONSyntaxError) {
    var isAtEnd = false
    while !isAtEnd {
      try append { bytes throws(JSONSyntaxError) in isAtEnd = try !minifier.next(into: &bytes) }
    }
  }
}
