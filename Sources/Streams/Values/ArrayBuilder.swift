import Core
import JSON
import Signals

/// Joins values into an array as text, which keeps their exact bytes and takes little room.
///
/// The array may be larger than a published value. What bounds it is the memory of the run.
package struct ArrayBuilder {
  /// The text is saved in pieces of this length, so that a save writes only what has been added.
  private static let pieceLength = 2048

  private var text = [UInt8(ascii: "[")]
  /// About how many values there are at any depth, each of which takes room once it is parsed.
  private var parts = 0
  package private(set) var count = 0
  /// It is made when a long array is first saved.
  private var pieces: PartSet?
  /// How much of the text there was at the last save.
  private var savedLength = 0

  package init() {}

  /// Counts the array as if it were parsed, since the next stage may do that in one go.
  package var footprint: Int { text.count + parts * MemoryLayout<JSON>.stride }

  /// Whether it has been saved in parts of its own, which are deleted when it is released.
  package var hasOwnParts: Bool { pieces != nil }

  /// Appends an element, or throws and appends nothing. An element that is too deep is skipped, and
  /// one that would exceed the run's memory fails the stream.
  package mutating func append(_ element: Payload, in context: Context) throws(Rejection) {
    let limits = context.limits
    // A durable run keeps the element, and stalls before it takes another.
    guard footprint + element.size <= limits.runMemory || context.isDurable else {
      throw .fail(.runMemory(limits.runMemory))
    }
    let start = text.count
    if count > 0 { text.append(UInt8(ascii: ",")) }
    element.write(to: &text)
    let shape = Self.shape(of: text[start...])
    guard shape.depth < limits.jsonDepth else {
      text.removeSubrange(start...)
      let message = "In an array, the value would be nested more than \(limits.jsonDepth) deep."
      throw .skip(StreamError(code: "limit", message: message))
    }
    parts += shape.parts
    count += 1
  }

  /// Returns the array, and starts an empty one.
  package mutating func close() -> Payload {
    text.append(UInt8(ascii: "]"))
    defer { self = Self() }
    return Payload(minified: text)
  }

  private static func shape(of text: ArraySlice<UInt8>) -> (depth: Int, parts: Int) {
    var depth = 0
    var deepest = 0
    var parts = 0
    var isInString = false
    var isEscaped = false
    for byte in text {
      if isEscaped {
        isEscaped = false
      } else if byte == UInt8(ascii: "\"") {
        isInString.toggle()
      } else if isInString {
        isEscaped = byte == UInt8(ascii: "\\")
      } else if byte == UInt8(ascii: "[") || byte == UInt8(ascii: "{") {
        depth += 1
        parts += 1
        deepest = max(deepest, depth)
      } else if byte == UInt8(ascii: "]") || byte == UInt8(ascii: "}") {
        depth -= 1
      } else if byte == UInt8(ascii: ",") || byte == UInt8(ascii: ":") {
        parts += 1
      }
    }
    return (deepest, parts)
  }
}

extension ArrayBuilder: Transferable {
  package static var blank: Self { Self() }

  package mutating func transfer(_ archive: Archive) {
    if archive.isRestoring { restoreText(from: archive) } else { saveText(to: archive) }
    archive.transfer(&parts)
    archive.transfer(&count)
    archive.require((0...text.count).contains(parts) && (0...text.count).contains(count))
  }

  private mutating func saveText(to archive: Archive) {
    let numbers = 0..<(text.count - 1) / Self.pieceLength + 1
    func savePiece(_ number: Int) {
      _ = archive.exchange(Array(text[(number * Self.pieceLength)...].prefix(Self.pieceLength)))
    }
    if numbers.count > PartSet.maxInlineCount, pieces == nil { pieces = PartSet() }
    guard let pieces else { return PartSet.saveInline(numbers, to: archive, savePiece) }
    if savedLength < text.count {
      for number in numbers.dropFirst(savedLength / Self.pieceLength) { pieces.markChanged(number) }
    }
    savedLength = text.count
    pieces.transfer(numbers, archive, savePiece)
  }

  private mutating func restoreText(from archive: Archive) {
    guard archive.version >= 2 else { return archive.transfer(bytes: &text) }
    text = []
    PartSet().transfer(0..<0, archive) { _ in text += archive.exchange([]) }
    archive.require(!text.isEmpty)
  }
}

extension Context {
  /// Makes an array of the values, and charges the meter for it.
  package func array(of elements: some Sequence<Payload>) throws(Rejection) -> Payload {
    var array = ArrayBuilder()
    for element in elements {
      meter.spend(steps: 1)
      meter.spend(bytes: element.size)
      try array.append(element, in: self)
    }
    return array.close()
  }
}
