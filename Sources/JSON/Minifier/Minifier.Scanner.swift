import Core

extension Minifier {
  /// A cursor that steps over JSON's tokens. After a fault it rests on the offending byte.
  ///
  /// Invariant: `offset <= bytes.count`, and a scanner does not outlive the closure that lent it
  /// `bytes`. It advances only over bytes that it has read, and it reads only after a bounds check.
  struct Scanner {
    private let bytes: UnsafeBufferPointer<UInt8>
    private(set) var offset: Int

    init(_ bytes: UnsafeBufferPointer<UInt8>, offset: Int) {
      self.bytes = bytes
      self.offset = offset
    }

    var isAtEnd: Bool { offset == bytes.count }
    var isAtContainer: Bool { current == UInt8(ascii: "{") || current == UInt8(ascii: "[") }

    /// The end reads as NUL, which JSON allows nowhere, so no token has to look out for the end.
    private var current: UInt8 { offset < bytes.count ? bytes[offset] : 0 }

    /// Copies the value that starts here, without its white space. Each run of text between white
    /// space is copied in one piece.
    mutating func copyValue(maxDepth: Int, into output: inout [UInt8]) throws(Fault) {
      // A local copy stays in registers, which `self` could not while bytes are being written.
      var scanner = self
      defer { self = scanner }
      try scanner.walkValue(maxDepth: maxDepth, into: &output)
    }

    @inline(always)
    private mutating func walkValue(maxDepth: Int, into output: inout [UInt8]) throws(Fault) {
      var nesting = Nesting()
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

        // `[` and `{` differ only in this bit.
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

    @inline(always)
    private func copy(_ run: Range<Int>, into output: inout [UInt8]) {
      Self.append(UnsafeBufferPointer(rebasing: bytes[run]), to: &output)
    }

    @inline(never)
    private static func append(_ run: UnsafeBufferPointer<UInt8>, to output: inout [UInt8]) {
      output.append(span: run.span)
    }

    @inline(always)
    mutating func take(_ character: Unicode.Scalar) -> Bool {
      take { $0 == UInt8(truncatingIfNeeded: character.value) }
    }

    /// Steps over the current byte if it is wanted, which NUL must never be.
    @inline(always)
    private mutating func take(where isWanted: (UInt8) -> Bool) -> Bool {
      guard isWanted(current) else { return false }
      offset &+= 1
      return true
    }

    /// Returns whether there was any white space.
    @inline(always) @discardableResult
    mutating func skipSpace() -> Bool {
      guard current <= UInt8(ascii: " ") else { return false }
      let start = offset
      while take(" ") || take("\n") || take("\r") || take("\t") {}
      return offset > start
    }

    mutating func expectEnd() throws(Fault) {
      skipSpace()
      guard isAtEnd else { throw .expectedEnd }
    }

    @inline(always)
    private mutating func skipScalar() throws(Fault) {
      if current.isDigit { return try skipNumber() }
      switch current {
      case UInt8(ascii: "\""): try skipString()
      case UInt8(ascii: "t"): try skip(word: "true")
      case UInt8(ascii: "f"): try skip(word: "false")
      case UInt8(ascii: "n"): try skip(word: "null")
      case UInt8(ascii: "-"): try skipNumber()
      default: throw .expectedValue
      }
    }

    @inline(always)
    private mutating func skip(word: StaticString) throws(Fault) {
      let rest = bytes.span.extracting(droppingFirst: offset)
      guard rest.extracting(first: word.utf8CodeUnitCount) == word else { throw .expectedValue }
      offset += word.utf8CodeUnitCount
    }

    @inline(always)
    private mutating func skipNumber() throws(Fault) {
      _ = take("-")
      if take("0") {
        guard !current.isDigit else { throw .leadingZero }
      } else {
        try skipDigits()
      }
      guard current != UInt8(ascii: ",") else { return }
      if take(".") { try skipDigits() }
      if take("e") || take("E") {
        _ = take("+") || take("-")
        try skipDigits()
      }
    }

    @inline(always)
    private mutating func skipDigits() throws(Fault) {
      guard current.isDigit else { throw .expectedDigit }
      offset = bytes.span.seek(from: offset) { $0.areOutside("0", "9") }
    }

    @inline(always)
    private mutating func skipString() throws(Fault) {
      guard take("\"") else { throw .expectedKey }
      while true {
        skipPlainText()
        if take("\"") { return }
        // Only the copy's address is taken, so that this scanner can stay in registers.
        var copy = self
        defer { offset = copy.offset }
        try copy.skipSpecialCharacter()
      }
    }

    /// Stops at a quote, a backslash, a control character or a byte outside ASCII.
    @inline(always)
    private mutating func skipPlainText() {
      offset = bytes.span.seek(from: offset) {
        $0.are("\"") .| $0.are("\\") .| $0.areOutside(" ", "\u{7f}")
      }
    }

    @inline(never)
    private mutating func skipSpecialCharacter() throws(Fault) {
      if take("\\") { return try skipEscape() }
      guard current >= 0x80 else { throw .expectedEndOfString }
      repeat { try skipMultibyteCharacter() } while current >= 0x80
    }

    private mutating func skipEscape() throws(Fault) {
      if take("u") {
        for _ in 0..<4 where !take(where: { $0.hexValue != nil }) { throw .expectedHexDigit }
      } else if !take(where: { #""\/bfnrt"#.utf8.contains($0) }) {
        throw .expectedEscape
      }
    }

    /// Follows table 3-7 of the Unicode Standard, which rules out overlong forms and surrogates.
    private mutating func skipMultibyteCharacter() throws(Fault) {
      let (length, second): (Int, ClosedRange<UInt8>) =
        switch current {
        case 0xc2...0xdf: (2, 0x80...0xbf)
        case 0xe0: (3, 0xa0...0xbf)
        case 0xed: (3, 0x80...0x9f)
        case 0xe1...0xef: (3, 0x80...0xbf)
        case 0xf0: (4, 0x90...0xbf)
        case 0xf1...0xf3: (4, 0x80...0xbf)
        case 0xf4: (4, 0x80...0x8f)
        default: throw .notUTF8
        }
      guard bytes.count - offset >= length, second.contains(bytes[offset + 1]),
        bytes[offset + 2..<offset + length].allSatisfy(UTF8.isContinuation)
      else { throw .notUTF8 }
      offset += length
    }
  }
}
