import Core

/// Finds a few members in the text of an object, without reading the others.
package struct MemberFinder: Sendable {
  /// For each name, the range of its value in the text, which is empty if there is no such member.
  package typealias Places = InlineArray<12, Range<Int>>

  /// The names end to end. `ranges` has the bounds of each.
  private var names: [UInt8] = []
  private var ranges: [Range<Int>] = []
  /// A bit for the length of each name, which rules out most keys without comparing them.
  private var lengths: UInt64 = 0

  package init() {}

  /// Adds a name to look for. Returns its index in `Places`, or `nil` if there are too many.
  package mutating func add(_ name: String) -> Int? {
    if let known = ranges.firstIndex(where: { names[$0].elementsEqual(name.utf8) }) { return known }
    guard ranges.count < Places.count else { return nil }
    ranges.append(names.count..<names.count + name.utf8.count)
    names += name.utf8
    lengths |= 1 &<< name.utf8.count
    return ranges.count - 1
  }

  /// Fills in the places of the members that it finds. Returns `false` if the minified text is no
  /// object, or has a key with an escape, which could be any name.
  package func find(in text: Span<UInt8>, _ places: inout Places) -> Bool {
    guard text.count >= 2, text[0] == UInt8(ascii: "{") else { return false }
    var offset = 1
    while offset < text.count - 1 {
      let quote = Self.nextQuoteOrBackslash(in: text, from: offset + 1)
      guard quote + 2 < text.count, text[quote] == UInt8(ascii: "\"") else { return false }
      let end = Self.endOfValue(in: text, from: quote + 2)
      let key = text.extracting(offset + 1..<quote)
      if lengths & (1 &<< key.count) != 0, let index = index(of: key) {
        places[index] = quote + 2..<end
      }
      offset = end + 1
    }
    return true
  }

  @inline(always)
  private func index(of key: Span<UInt8>) -> Int? {
    let names = names.span
    let ranges = ranges.span
    for index in ranges.indices
    where ranges[index].upperBound &- ranges[index].lowerBound == key.count {
      var offset = 0
      var start = ranges[index].lowerBound
      while offset < key.count, key[unchecked: offset] == names[start] {
        offset &+= 1
        start &+= 1
      }
      if offset == key.count { return index }
    }
    return nil
  }

  /// The offset of the comma or the brace that follows a member's value.
  @inline(always)
  private static func endOfValue(in text: Span<UInt8>, from start: Int) -> Int {
    var offset = start
    var depth = 0
    while offset < text.count {
      let byte = text[offset]
      if byte == UInt8(ascii: "\"") {
        offset = nextQuoteOrBackslash(in: text, from: offset &+ 1)
        while offset < text.count, text[offset] == UInt8(ascii: "\\") {
          offset = nextQuoteOrBackslash(in: text, from: offset &+ 2)
        }
      } else if byte | 0x20 == UInt8(ascii: "{") {
        depth &+= 1
      } else if byte | 0x20 == UInt8(ascii: "}") {
        depth &-= 1
      } else {
        return text.seek(from: offset) { $0.are(",") .| $0.are("}") }
      }
      guard depth > 0 else { return min(offset &+ 1, text.count) }
      offset = text.seek(from: offset &+ 1) {
        $0.are("\"") .| $0.folded.are("{") .| $0.folded.are("}")
      }
    }
    return text.count
  }

  /// Returns the end if there is none.
  @inline(always)
  private static func nextQuoteOrBackslash(in text: Span<UInt8>, from start: Int) -> Int {
    text.seek(from: start) { $0.are("\"") .| $0.are("\\") }
  }
}

extension JSON {
  /// Whether parsing and then writing this minified text would give the same bytes. It may return
  /// `false` when they would, but never `true` when they would not.
  package static func isWrittenAsIs(_ text: Span<UInt8>) -> Bool {
    guard !text.isEmpty, text[0] | 0x20 != UInt8(ascii: "{") else { return false }
    guard text[0] == UInt8(ascii: "\"") else { return true }
    return !text.extracting(droppingFirst: 1).extracting(droppingLast: 1).withUnsafeBufferPointer {
      $0.needEscapes
    }
  }
}
