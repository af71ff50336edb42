package import Core

/// Joins values into an array as text, which keeps their exact bytes and takes little room.
package struct ArrayBuilder {
  private var text = [UInt8(ascii: "[")]
  package private(set) var count = 0

  package init() {}

  package var footprint: Int { text.count }

  /// Returns false, and adds nothing, if the array would be larger or deeper than a value may be.
  package mutating func append(_ element: Payload, within limits: Limits) -> Bool {
    let start = text.count
    let punctuation = count == 0 ? 1 : 2
    guard start + element.size + punctuation <= limits.value else { return false }
    if count > 0 { text.append(UInt8(ascii: ",")) }
    element.write(to: &text)
    // Each level takes two brackets, so a short element needs no scan.
    if element.size / 2 >= limits.jsonDepth, Self.depth(of: text[start...]) >= limits.jsonDepth {
      text.removeSubrange(start...)
      return false
    }
    count += 1
    return true
  }

  /// Returns the array, and starts an empty one.
  package mutating func close() -> Payload {
    text.append(UInt8(ascii: "]"))
    defer { self = Self() }
    return Payload(minified: text)
  }

  private static func depth(of text: ArraySlice<UInt8>) -> Int {
    var (depth, deepest, isInString, isEscaped) = (0, 0, false, false)
    for byte in text {
      if isEscaped {
        isEscaped = false
      } else if byte == UInt8(ascii: "\"") {
        isInString.toggle()
      } else if isInString {
        isEscaped = byte == UInt8(ascii: "\\")
      } else if byte == UInt8(ascii: "[") || byte == UInt8(ascii: "{") {
        depth += 1
        deepest = max(deepest, depth)
      } else if byte == UInt8(ascii: "]") || byte == UInt8(ascii: "}") {
        depth -= 1
      }
    }
    return deepest
  }
}
