import Core

extension JSON {
  /// Builds a value from text that `Minifier` produced. Other text gives some value, never a trap.
  package init(minified text: [UInt8]) { self = Self.read(minified: text).value }

  package init(minified text: Span<UInt8>) {
    self = text.withUnsafeBufferPointer {
      var reader = ValueReader(text: $0)
      return reader.value(depth: 0)
    }
  }

  /// Builds a value, and also returns its `structureSize` to save the caller a second traversal.
  package static func read(minified text: [UInt8]) -> (value: JSON, structureSize: Int) {
    text.withUnsafeBufferPointer {
      var reader = ValueReader(text: $0)
      let value = reader.value(depth: 0)
      return (value, reader.structureSize)
    }
  }

  /// Finds a key that occurs twice in one object. Only objects nested at most `depth` deep count.
  package static func repeatedKey(inMinified text: [UInt8], within depth: Int) -> String? {
    text.withUnsafeBufferPointer {
      var reader = ValueReader(text: $0, watchedDepth: depth)
      _ = reader.value(depth: 0)
      return reader.repeatedKey
    }
  }
}

/// Reads minified JSON without checking it again.
///
/// It lives only while `text` is valid, and `offset` never exceeds the count of `text`.
private struct ValueReader {
  /// Far deeper than validated text is. It only keeps other text from overflowing the stack.
  private static var maxDepth: Int { 2048 }

  let text: UnsafeBufferPointer<UInt8>
  var offset = 0
  var structureSize = 0
  /// Objects down to this depth are checked for a repeated key.
  var watchedDepth = 0
  var repeatedKey: String?

  private var next: Unicode.Scalar? { offset < text.count ? Unicode.Scalar(text[offset]) : nil }

  mutating func value(depth: Int) -> JSON {
    switch next {
    case "\"": .string(string())
    case "{" where depth < Self.maxDepth: .object(object(depth: depth + 1))
    case "[" where depth < Self.maxDepth: .array(array(depth: depth + 1))
    case "t": word(.bool(true), length: 4)
    case "f": word(.bool(false), length: 5)
    case "n": word(.null, length: 4)
    default: number()
    }
  }

  private mutating func array(depth: Int) -> [JSON] {
    var elements: [JSON] = []
    skip()
    if next != "]" {
      elements.reserveCapacity(4)
      repeat { elements.append(value(depth: depth)) } while skipComma()
    }
    skip()
    structureSize += JSON.structureSize(ofElements: elements.count)
    return elements
  }

  private mutating func object(depth: Int) -> JSON.Object {
    skip()
    defer { skip() }
    structureSize += JSON.structureSize(ofMembers: 0)
    guard next != "}" else { return JSON.Object() }
    var object = JSON.Object(minimumCapacity: depth == 1 ? 8 : 2)
    // A Bloom filter of the keys so far. A key whose bit is clear is new, and needs no search.
    var seen: UInt64 = 0
    repeat {
      let start = offset
      let key = string()
      // A key with an escape could equal any other once it is unescaped, so it takes every bit.
      let roughHash = (offset &- start) &* 7 &+ Int(text[max(0, min(start &+ 1, offset &- 1))])
      let bit: UInt64 =
        key.utf8.count &+ 2 == offset &- start ? 1 &<< UInt64(truncatingIfNeeded: roughHash) : .max
      skip()
      if seen & bit == 0 {
        object.append(value(depth: depth), forNewKey: key)
      } else {
        if depth <= watchedDepth, object[key] != nil { repeatedKey = key }
        object[key] = value(depth: depth)
      }
      seen |= bit
    } while skipComma()
    structureSize += object.count * MemoryLayout<JSON.Object.Member>.stride
    return object
  }

  private mutating func string() -> String {
    skip()
    let start = offset
    // Most strings are plain ASCII, which needs no look at each byte.
    var end = text.span.seek(from: start) {
      $0.are("\"") .| $0.are("\\") .| $0.areOutside(" ", "~")
    }
    var hasEscapes = false
    var bits: UInt8 = 0
    while end < text.count, text[end] != UInt8(ascii: "\"") {
      bits |= text[end]
      if text[end] == UInt8(ascii: "\\") {
        end &+= 1
        hasEscapes = true
      }
      end &+= 1
    }
    skip(end - start)
    let content = UnsafeBufferPointer(rebasing: text[start..<offset])
    skip()
    if hasEscapes { return String(unescaping: content) }
    guard bits < 0x80 else { return String(decoding: content, as: UTF8.self) }
    return String(copying: UTF8Span(unchecked: content.span, isKnownASCII: true))
  }

  private mutating func number() -> JSON {
    let start = offset
    var number = PlainNumber()
    var end = start
    while end < text.count, number.take(text[end]) { end += 1 }
    if end == text.count || text[end].endsNumber, let storage = number.storage {
      offset = end
      return .number(JSON.Number(storage: storage))
    }
    offset = text[start...].firstIndex(where: \.endsNumber) ?? text.count
    return .number(JSON.Number(validated: UnsafeBufferPointer(rebasing: text[start..<offset])))
  }

  private mutating func word(_ value: JSON, length: Int) -> JSON {
    skip(length)
    return value
  }

  private mutating func skipComma() -> Bool {
    guard next == "," else { return false }
    skip()
    return true
  }

  private mutating func skip(_ count: Int = 1) { offset = min(offset &+ count, text.count) }
}

extension UInt8 {
  fileprivate var endsNumber: Bool {
    self == UInt8(ascii: ",") || self == UInt8(ascii: "]") || self == UInt8(ascii: "}")
  }
}
