import Core

/// Finds a few members in the text of an object, without reading the others.
///
/// No offset is negative, and each unchecked read follows a comparison with the text's count.
package struct MemberFinder: Sendable {
  /// For each name, where its value lies. The range is empty if there is no such member.
  package typealias Places = InlineArray<12, Range<Int>>

  private var names: [UInt8] = []
  private var ranges: [Range<Int>] = []
  /// A bit for each length that a name has.
  private var lengths: UInt64 = 0

  package init() {}

  /// The name's index among the places, or `nil` if there is no room for another.
  package mutating func add(_ name: String) -> Int? {
    if let known = ranges.firstIndex(where: { names[$0].elementsEqual(name.utf8) }) { return known }
    guard ranges.count < Places.count else { return nil }
    ranges.append(names.count..<names.count + name.utf8.count)
    names += name.utf8
    lengths |= 1 &<< name.utf8.count
    return ranges.count - 1
  }

  /// `nil` if the minified text is no object, or has a key with an escape, which could be any name.
  package func places(in text: Span<UInt8>) -> Places? {
    guard text.count >= 2, text[0] == UInt8(ascii: "{") else { return nil }
    var places = Places(repeating: 0..<0)
    var offset = 1
    while offset < text.count - 1 {
      let quote = Self.nextQuoteOrBackslash(in: text, from: offset + 1)
      guard quote + 2 < text.count, text[quote] == UInt8(ascii: "\"") else { return nil }
      let end = Self.endOfValue(in: text, from: quote + 2)
      let key = text.extracting(offset + 1..<quote)
      if lengths & (1 &<< key.count) != 0, let index = index(of: key) {
        places[index] = quote + 2..<end
      }
      offset = end + 1
    }
    return places
  }

  @inline(always)
  private func index(of key: Span<UInt8>) -> Int? {
    let (names, ranges) = (names.span, ranges.span)
    for index in ranges.indices
    where ranges[index].upperBound &- ranges[index].lowerBound == key.count {
      var (offset, start) = (0, ranges[index].lowerBound)
      while offset < key.count, key[unchecked: offset] == names[start] {
        (offset, start) = (offset &+ 1, start &+ 1)
      }
      if offset == key.count { return index }
    }
    return nil
  }

  /// The offset of the comma or the brace that follows a member's value.
  @inline(always)
  private static func endOfValue(in text: Span<UInt8>, from start: Int) -> Int {
    var (offset, depth) = (start, 0)
    while offset < text.count {
      while offset &+ 1 < text.count, text[unchecked: offset].isDigit { offset &+= 1 }
      let byte = text[unchecked: offset]
      if byte == UInt8(ascii: "\"") {
        offset = nextQuoteOrBackslash(in: text, from: offset &+ 1)
        while offset < text.count, text[offset] == UInt8(ascii: "\\") {
          offset = nextQuoteOrBackslash(in: text, from: offset &+ 2)
        }
      } else if byte == UInt8(ascii: ",") {
        if depth == 0 { return offset }
      } else if byte | 0x20 == UInt8(ascii: "{") {
        depth &+= 1
      } else if byte | 0x20 == UInt8(ascii: "}") {
        if depth == 0 { return offset }
        depth &-= 1
      }
      offset &+= 1
    }
    return text.count
  }

  /// Returns the end if there is none.
  @inline(always)
  private static func nextQuoteOrBackslash(in text: Span<UInt8>, from start: Int) -> Int {
    var offset = start
    let ones = UInt64.max / 255
    while text.count &- offset >= 8 {
      let word = text.bytes.unsafeLoadUnaligned(fromUncheckedByteOffset: offset, as: UInt64.self)
        .littleEndian
      // The top bit of the first such byte is set. A borrow spoils only later bytes.
      let found =
        (((word ^ (ones &* 0x22)) &- ones) | ((word ^ (ones &* 0x5c)) &- ones)) & ~word
        & (ones &* 0x80)
      if found != 0 { return offset &+ found.trailingZeroBitCount / 8 }
      offset &+= 8
    }
    while offset < text.count, text[offset] != UInt8(ascii: "\""),
      text[offset] != UInt8(ascii: "\\")
    { offset &+= 1 }
    return min(offset, text.count)
  }
}

extension JSON {
  /// Whether this minified text is what reading and then writing it would give. It may say no in doubt.
  package static func isWrittenAsIs(_ text: Span<UInt8>) -> Bool {
    guard !text.isEmpty, text[0] | 0x20 != UInt8(ascii: "{") else { return false }
    guard text[0] == UInt8(ascii: "\"") else { return true }
    return !text.extracting(droppingFirst: 1).extracting(droppingLast: 1).withUnsafeBufferPointer {
      $0.needEscapes
    }
  }
}
