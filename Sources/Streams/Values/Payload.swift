package import Core
package import JSON

/// A JSON value of known size, as text, as a tree, or as both.
///
/// Text is parsed only when someone looks at it, and goes out exactly as it came in.
package struct Payload: Sendable {
  private let text: [UInt8]?
  private var tree: JSON?
  /// The length of `encoded`.
  package let size: Int
  /// What holding this counts against `Limits.runMemory`. A tree can be many times its text.
  package private(set) var footprint: Int

  /// Wraps text that `Minifier` has checked.
  package init(minified text: [UInt8]) {
    self.text = text
    size = text.count
    footprint = MemoryLayout<Item>.stride + size
  }

  /// Wraps a value that is known to be within the limits on size and depth. Its text is written at
  /// once, because that costs no more than measuring it. Only a whole number is cheaper to measure.
  package init(checked value: JSON) {
    if let length = value.integerLength {
      text = nil
      tree = value
      size = length
      footprint = MemoryLayout<Item>.stride + size
      return
    }
    var text: [UInt8] = []
    text.reserveCapacity(96)
    let structureSize = value.write(to: &text)
    self.text = text
    tree = value
    size = text.count
    footprint = MemoryLayout<Item>.stride + text.capacity + structureSize
  }

  /// Fails if the value is larger or deeper than a value may be.
  package init?(_ value: JSON, within limits: Limits) {
    guard let size = value.measured(maxBytes: limits.value, maxDepth: limits.jsonDepth) else {
      return nil
    }
    text = nil
    tree = value
    self.size = size
    footprint = MemoryLayout<Item>.stride + size + value.structureSize
  }

  /// The parsed value. Unless `parse` has been called, each use parses the text again.
  package var value: JSON { tree ?? JSON(minified: text ?? []) }
  /// Minified JSON.
  package var encoded: [UInt8] { text ?? tree?.encoded ?? [] }

  /// Its text, if nobody has parsed that yet.
  package var unparsed: [UInt8]? { if case .none = tree { text } else { nil } }

  package var isNull: Bool { tree?.isNull ?? (text?.first == UInt8(ascii: "n")) }

  /// Returns the value, and keeps it so that later stages need not parse the text again.
  package mutating func parse() -> JSON {
    if let tree { return tree }
    let (value, structureSize) = JSON.read(minified: text ?? [])
    tree = value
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
    if let text { output.append(span: text.span) } else { _ = tree?.write(to: &output) }
  }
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
