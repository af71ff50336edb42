package import Core
package import JSON

/// A JSON value of known size, as text, as a tree, or as both.
///
/// Text is parsed only when someone looks at it, and goes out exactly as it came in.
package struct Payload: Sendable {
  /// One enum is much cheaper to copy and to release than two optionals.
  private enum Contents {
    case text([UInt8])
    case tree(JSON)
    case both([UInt8], JSON)
  }

  private var contents: Contents
  /// The length of `encoded`.
  package let size: Int
  /// What holding this counts against `Limits.runMemory`. A tree can be many times its text.
  package private(set) var footprint: Int

  /// Wraps text that `Minifier` has checked.
  package init(minified text: [UInt8]) {
    contents = .text(text)
    size = text.count
    footprint = MemoryLayout<Item>.stride + size
  }

  /// Wraps a value that is known to be within the limits on size and depth. Its text is written at
  /// once, because that costs no more than measuring it. Only a whole number is cheaper to measure.
  package init(checked value: JSON) {
    if let length = value.integerLength {
      contents = .tree(value)
      size = length
      footprint = MemoryLayout<Item>.stride + size
      return
    }
    var text: [UInt8] = []
    text.reserveCapacity(96)
    let structureSize = value.write(to: &text)
    contents = .both(text, value)
    size = text.count
    footprint = MemoryLayout<Item>.stride + text.capacity + structureSize
  }

  /// Fails if the value is larger or deeper than a value may be.
  package init?(_ value: JSON, within limits: Limits) {
    guard let size = value.measured(maxBytes: limits.value, maxDepth: limits.jsonDepth) else {
      return nil
    }
    contents = .tree(value)
    self.size = size
    footprint = MemoryLayout<Item>.stride + size + value.structureSize
  }

  /// The parsed value. Unless `parse` has been called, each use parses the text again.
  package var value: JSON {
    switch contents {
    case .text(let text): JSON(minified: text)
    case .tree(let tree), .both(_, let tree): tree
    }
  }

  /// Minified JSON.
  package var encoded: [UInt8] {
    switch contents {
    case .text(let text), .both(let text, _): text
    case .tree(let tree): tree.encoded
    }
  }

  /// Its text, if nobody has parsed that yet.
  package var unparsed: [UInt8]? { if case .text(let text) = contents { text } else { nil } }

  package var isNull: Bool { tree?.isNull ?? (text?.first == UInt8(ascii: "n")) }

  /// Returns the value, and keeps it so that later stages need not parse the text again.
  package mutating func parse() -> JSON {
    guard case .text(let text) = contents else { return value }
    let (value, structureSize) = JSON.read(minified: text)
    contents = .both(text, value)
    footprint += structureSize
    return value
  }

  /// Whether the two are copies of one value. It may be false for values that are merely equal.
  func isIdentical(to other: Self) -> Bool {
    guard size == other.size, text == other.text else { return false }
    guard let tree, let otherTree = other.tree else { return tree == nil && other.tree == nil }
    return tree.string == nil ? tree.isIdentical(to: otherTree) : tree == otherTree
  }

  package func write(to output: inout [UInt8]) {
    switch contents {
    case .text(let text), .both(let text, _): output.append(span: text.span)
    case .tree(let tree): tree.write(to: &output)
    }
  }

  private var text: [UInt8]? { if case .tree = contents { nil } else { encoded } }
  private var tree: JSON? { if case .text = contents { nil } else { value } }
}

extension Payload: Transferable {
  package static var blank: Self { Self(minified: []) }

  package mutating func transfer(_ archive: Archive) {
    guard archive.version >= 2 else { return transferContents(archive) }
    var set = archive.storeIfLarge(self) { transferContents(archive) }
    archive.transfer(&set)
    guard let set else { return transferContents(archive) }
    if archive.isRestoring { archive.restore(part: 0, ofSet: set) { transferContents(archive) } }
  }

  private mutating func transferContents(_ archive: Archive) {
    let text = archive.exchange(encoded)
    if archive.isRestoring { self = Self(minified: text) }
    guard archive.version >= 2 else { return }
    var numbers = tree.map(ComputedNumber.all) ?? []
    archive.transfer(&numbers)
    if archive.isRestoring, !numbers.isEmpty {
      self = Self(checked: ComputedNumber.restoring(numbers, in: value))
    }
  }
}

extension ComputedNumber: Transferable {
  package static var blank: Self { Self(index: 0, value: 0) }

  package mutating func transfer(_ archive: Archive) {
    var index = index
    archive.transfer(&index)
    self = Self(index: index, value: Double(bitPattern: archive.exchange(value.bitPattern)))
  }
}
