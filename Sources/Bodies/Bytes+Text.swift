import Core

extension UInt8 {
  /// White space as JSON defines it.
  var isWhiteSpace: Bool {
    self == UInt8(ascii: " ") || self == UInt8(ascii: "\t") || isLineBreak
  }

  var isLineBreak: Bool { self == UInt8(ascii: "\n") || self == UInt8(ascii: "\r") }
}

extension ArraySlice<UInt8> {
  var trimmed: Self { drop(while: \.isWhiteSpace).droppingLast(while: \.isWhiteSpace) }

  func droppingLast(while isUnwanted: (UInt8) -> Bool) -> Self {
    dropLast(reversed().prefix(while: isUnwanted).count)
  }

  /// Like `firstIndex(of:)`, but faster.
  func position(of character: Unicode.Scalar) -> Int? {
    span.firstIndex(of: UInt8(ascii: character)).map { startIndex + $0 }
  }
}

extension String {
  /// Refuses bytes that are not UTF-8, and says where the first one is.
  init(checking text: ArraySlice<UInt8>) throws(BodyError) {
    do {
      self.init(copying: try UTF8Span(validating: text.span))
    } catch {
      let index = text.startIndex + error.byteOffsets.lowerBound
      throw BodyError(
        "The byte 0x\(String(text[index], radix: 16, uppercase: true)) is not UTF-8 here. "
          + "Send UTF-8, or declare the charset in Content-Type, such as charset=windows-1252.",
        at: index, in: text)
    }
  }
}
