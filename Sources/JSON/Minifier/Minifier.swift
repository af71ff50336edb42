/// Checks JSON against RFC 8259 and UTF-8, and copies it without its white space, in one pass.
///
/// Member order, string escapes and the digits of numbers stay as they were written.
package struct Minifier {
  private enum Layout {
    case single, sequence, firstElement, laterElement
  }

  private let text: ArraySlice<UInt8>
  private let maxDepth: Int
  private var layout: Layout
  private var offset = 0

  /// Reads any number of values with white space between them. Objects and arrays need none.
  package init(_ text: ArraySlice<UInt8>, maxDepth: Int) {
    self.init(text, layout: .sequence, maxDepth: maxDepth)
  }

  /// Reads the elements of one array. The array itself does not count towards their depth.
  package init(elementsOf text: ArraySlice<UInt8>, maxDepth: Int) {
    self.init(text, layout: .firstElement, maxDepth: maxDepth)
  }

  private init(_ text: ArraySlice<UInt8>, layout: Layout, maxDepth: Int) {
    self.text = text
    self.layout = layout
    self.maxDepth = maxDepth
  }

  /// The text's one value.
  package static func single(
    _ text: ArraySlice<UInt8>, maxDepth: Int
  ) throws(JSONSyntaxError) -> [UInt8] {
    var output: [UInt8] = []
    output.reserveCapacity(text.count)
    try single(text, maxDepth: maxDepth, into: &output)
    return output
  }

  /// Appends the text's one value. On an error, `output` is as it was.
  package static func single(
    _ text: ArraySlice<UInt8>, maxDepth: Int, into output: inout [UInt8]
  ) throws(JSONSyntaxError) {
    guard !append(ifValid: text.span, maxDepth: maxDepth, to: &output) else { return }
    var minifier = Minifier(text, layout: .single, maxDepth: maxDepth)
    _ = try minifier.next(into: &output)
  }

  /// Appends the text's one value and returns `true`, or appends nothing. It is faster than
  /// `single` because it does not say what is wrong.
  package static func append(ifValid text: Span<UInt8>, maxDepth: Int, to output: inout [UInt8])
    -> Bool
  {
    let count = output.count
    return text.withUnsafeBufferPointer { bytes in
      var scanner = Scanner(bytes, offset: 0)
      scanner.skipSpace()
      do throws(Fault) {
        try scanner.copyValue(maxDepth: maxDepth, into: &output)
        try scanner.expectEnd()
        return true
      } catch {
        output.removeSubrange(count...)
        return false
      }
    }
  }

  /// Appends the next value, or returns false at the end. On an error, `output` is as it was.
  package mutating func next(into output: inout [UInt8]) throws(JSONSyntaxError) -> Bool {
    let text = text
    let count = output.count
    return try text.withUnsafeBufferPointer { bytes throws(JSONSyntaxError) in
      var scanner = Scanner(bytes, offset: offset)
      do throws(Fault) {
        let found = try next(from: &scanner, into: &output)
        offset = scanner.offset
        return found
      } catch {
        output.removeSubrange(count...)
        let index = text.startIndex + scanner.offset
        throw JSONSyntaxError(error.message(at: index, in: text), at: index, in: text)
      }
    }
  }

  private mutating func next(
    from scanner: inout Scanner, into output: inout [UInt8]
  ) throws(Fault) -> Bool {
    guard try findValue(with: &scanner) else { return false }
    try scanner.copyValue(maxDepth: maxDepth, into: &output)
    switch layout {
    case .single: try scanner.expectEnd()
    case .sequence:
      // Objects and arrays need no space between them, because `curl -d @file` strips line breaks.
      let isClosed = output.last == UInt8(ascii: "}") || output.last == UInt8(ascii: "]")
      guard scanner.skipSpace() || scanner.isAtEnd || (isClosed && scanner.isAtContainer) else {
        throw .expectedSpace
      }
    case .firstElement, .laterElement: layout = .laterElement
    }
    return true
  }

  /// Moves to where the next value must start, or returns false if there is no further one.
  private mutating func findValue(with scanner: inout Scanner) throws(Fault) -> Bool {
    scanner.skipSpace()
    if layout == .single { return true }
    if layout == .sequence { return !scanner.isAtEnd }
    if layout == .firstElement {
      guard scanner.take("[") else { throw .expectedArray }
      scanner.skipSpace()
    }
    if scanner.take("]") {
      try scanner.expectEnd()
      layout = .sequence  // of nothing, so that every further call returns false
      return false
    }
    guard layout == .firstElement || scanner.take(",") else { throw .expectedEndOfArray }
    scanner.skipSpace()
    return true
  }
}
