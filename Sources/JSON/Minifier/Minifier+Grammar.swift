extension Minifier.Scanner {
  /// Copies the value that starts here. A value without white space is one copy.
  mutating func copyValue(maxDepth: Int, into output: inout [UInt8]) throws(Minifier.Fault) {
    // A local copy stays in registers, which `self` could not while bytes are being written.
    var scanner = self
    defer { self = scanner }
    try scanner.walkValue(maxDepth: maxDepth, into: &output)
  }

  @inline(always)
  private mutating func walkValue(maxDepth: Int, into output: inout [UInt8]) throws(Minifier.Fault)
  {
    var nesting = Minifier.Nesting()
    var runStart = offset
    repeat {
      if nesting.isInObject {
        try skipString()
        if !take(":") {
          dropSpace(endingRunFrom: &runStart, into: &output)
          guard take(":") else { throw .expectedColon }
        }
        dropSpace(endingRunFrom: &runStart, into: &output)
      }

      // The two differ in this bit alone.
      if current | 0x20 == UInt8(ascii: "{") {
        let opensObject = current == UInt8(ascii: "{")
        guard nesting.depth < maxDepth else { throw .tooDeep(limit: maxDepth) }
        _ = take(opensObject ? "{" : "[")
        dropSpace(endingRunFrom: &runStart, into: &output)
        if !take(opensObject ? "}" : "]") {
          nesting.enter(object: opensObject)
          continue
        }
      } else {
        try skipScalar()
      }

      while nesting.depth > 0 {
        if current != UInt8(ascii: ",") { dropSpace(endingRunFrom: &runStart, into: &output) }
        if take(",") {
          dropSpace(endingRunFrom: &runStart, into: &output)
          break
        }
        guard take(nesting.isInObject ? "}" : "]") else {
          throw nesting.isInObject ? .expectedEndOfObject : .expectedEndOfArray
        }
        nesting.leave()
      }
    } while nesting.depth > 0
    copy(runStart..<offset, into: &output)
  }

  /// If there is white space here, copies the run before it, and starts the next run after it.
  @inline(always)
  private mutating func dropSpace(endingRunFrom start: inout Int, into output: inout [UInt8]) {
    let end = offset
    guard skipSpace() else { return }
    copy(start..<end, into: &output)
    start = offset
  }
}
