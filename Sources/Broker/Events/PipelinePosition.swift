import Core
import Subjects

/// A pipeline's part of an event id: `p`, its tag, and its place, with dots between.
package struct PipelinePosition: Hashable, Sendable {
  /// Says which pipeline, and which definition of it, in twelve characters.
  struct Tag: Hashable {
    static let width = 6
    private static let modulus: UInt64 = 2_147_483_647  // a prime that fits six digits of base 36

    let name: DigitWord
    let definition: DigitWord

    init(name: Name?, fingerprint: UInt64) {
      let bytes = (name?.description ?? "").utf8
      self.name = DigitWord(
        bytes.reduce(0) { ($0 * 257 + UInt64($1)) % Self.modulus }, width: Self.width)
      self.definition = DigitWord(fingerprint % Self.modulus, width: Self.width)
    }

    fileprivate init?(_ text: Substring) {
      guard text.utf8.count == 1 + 2 * Self.width, text.first == "p",
        let name = UInt64(idField: text.utf8.dropFirst().prefix(Self.width)),
        let definition = UInt64(idField: text.utf8.suffix(Self.width))
      else { return nil }
      self.name = DigitWord(name, width: Self.width)
      self.definition = DigitWord(definition, width: Self.width)
    }
  }

  /// How many results of one value have been sent, when there are more.
  struct Partial: Hashable {
    let sequence: UInt64
    let results: Int
  }

  enum Place: Hashable {
    /// A stateless pipeline's place in its source.
    case log(Bookmark, Partial?)
    /// A run of the subscriber's own, after this many values.
    case run(values: Int)
    case ended
  }

  /// What a position has to spare for its bookmark, of the 64 bytes that it may take.
  static let maxBookmarkLength = 40

  let tag: Tag
  var place: Place

  func write(to text: inout [UInt8]) {
    func append(_ number: UInt64) {
      text.append(ascii: ".")
      text.append(number: number, radix: 36)
    }
    text.append(atMost: 2 + 2 * Tag.width + Position.maxLength) { text in
      text.write(ascii: "p")
      tag.name.write(width: Tag.width, to: &text)
      tag.definition.write(width: Tag.width, to: &text)
      guard case .log(let bookmark, _) = place else { return }
      text.write(ascii: ".")
      if case .subject(let position) = bookmark { text.write(position) }
    }
    switch place {
    case .ended:
      break
    case .run(let values):
      append(UInt64(values))
    case .log(let bookmark, let partial):
      if case .merged = bookmark { bookmark.write(to: &text) }
      guard let partial else { return }
      append(partial.sequence)
      append(UInt64(partial.results))
    }
  }
}

extension PipelinePosition {
  init?(_ text: String) {
    let parts = text.split(separator: ".", omittingEmptySubsequences: false)
    guard let tag = Tag(parts[0]) else { return nil }
    let bookmark = parts.count > 1 ? Bookmark(String(parts[1])) : nil
    let rest = parts.dropFirst(bookmark == nil ? 1 : 2)
    let numbers = rest.compactMap { UInt64(idField: $0.utf8) }
    guard numbers.count == rest.count else { return nil }
    switch (bookmark, numbers.count) {
    case (nil, 0): self.init(tag: tag, place: .ended)
    case (nil, 1): self.init(tag: tag, place: .run(values: Int(numbers[0])))
    case (let bookmark?, 0): self.init(tag: tag, place: .log(bookmark, nil))
    case (let bookmark?, 2):
      let partial = Partial(sequence: numbers[0], results: Int(numbers[1]))
      self.init(tag: tag, place: .log(bookmark, partial))
    default: return nil
    }
  }
}
