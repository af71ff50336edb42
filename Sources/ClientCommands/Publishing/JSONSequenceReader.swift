import Bodies
import Core
import JSON

/// Reads JSON values as they are completed, whether each is on a line or spread over many.
///
/// It follows strings and brackets only to find where the text can be cut between two values. What
/// is before the cut goes to `Minifier`, which decides whether it is JSON.
struct JSONSequenceReader: InputReader {
  private var decoder = ContentDecoder(.plain)
  /// The text since the last cut, and where in the file that begins.
  private var pending: [UInt8] = []
  private var start = TextPosition.start
  private var depth = 0
  private var isInString = false
  private var isEscaped = false

  mutating func read(_ piece: ArraySlice<UInt8>, isLast: Bool, into batch: inout ValueBatch) throws
  {
    decoder.append(piece, isLast: isLast)
    var cut = 0
    while let text = try decoder.next() {
      for byte in text {
        pending.append(byte)
        if isBetweenValues(after: byte) { cut = pending.count }
      }
    }
    try take(upTo: isLast ? pending.count : cut, into: &batch)
    try checkUnfinishedValue()
  }

  private mutating func isBetweenValues(after byte: UInt8) -> Bool {
    if isInString {
      isInString = isEscaped || byte != UInt8(ascii: "\"")
      isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
      return false
    }
    switch Unicode.Scalar(byte) {
    case "\"": isInString = true
    case "{", "[": depth += 1
    case "}", "]":
      depth -= 1
      return depth <= 0
    case " ", "\t", "\r", "\n": return depth <= 0
    default: break
    }
    return false
  }

  private mutating func take(upTo cut: Int, into batch: inout ValueBatch) throws {
    let text = pending[..<cut]
    do {
      try batch.append(contentsOf: Minifier(text, maxDepth: Limits.deepestJSON))
    } catch {
      throw fault(error)
    }
    start = TextPosition(after: text).counted(from: start)
    pending = Array(pending[cut...])
  }

  /// A line that lacks its closing bracket would otherwise hold back all later lines, unnoticed.
  private func checkUnfinishedValue() throws {
    guard pending.count <= InputFormat.largestValue else {
      let limit = InputFormat.largestValue.byteSizeDescription
      throw CommandError("Line \(start.line): The value is over \(limit). For an array, see --as.")
    }
    guard let lastBreak = pending.lastIndex(of: UInt8(ascii: "\n")) else { return }
    let lines = pending[...lastBreak]
    do {
      _ = try Minifier.single(lines, maxDepth: Limits.deepestJSON)
    } catch {
      let isOnlyUnfinished = error.line > lines.count { $0 == UInt8(ascii: "\n") }
      if !isOnlyUnfinished { throw fault(error) }
    }
  }

  private func fault(_ error: JSONSyntaxError) -> CommandError {
    let place = error.position.counted(from: start)
    return CommandError(
      "Line \(place.line), column \(place.column): \(error.message) To publish plain text, use --as lines."
    )
  }
}
