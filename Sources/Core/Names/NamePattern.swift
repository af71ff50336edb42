/// A name with wildcards: the segment `*` matches any one segment, and a final `**` one or more.
package struct NamePattern: Hashable, Comparable, Sendable, LosslessStringConvertible {
  private enum Segment: Hashable {
    case literal([UInt8])
    case one
    case rest
  }

  /// How to write a pattern, for error messages.
  package static let syntax =
    Name.syntax + ", where * stands for one segment and a last ** for one or more"

  package let description: String
  private let segments: [Segment]

  package init?(_ text: String) {
    guard text.utf8.count <= Name.maxLength else { return nil }
    var segments: [Segment] = []
    for part in text.utf8.split(separator: UInt8(ascii: "."), omittingEmptySubsequences: false) {
      guard segments.last != .rest else { return nil }
      if part.elementsEqual("*".utf8) {
        segments.append(.one)
      } else if part.elementsEqual("**".utf8) {
        segments.append(.rest)
      } else if !part.isEmpty, part.allSatisfy(Name.allowsInSegment) {
        segments.append(.literal(Array(part)))
      } else {
        return nil
      }
    }
    self.description = text
    self.segments = segments
  }

  /// The one name that matches, if there is no wildcard.
  package var name: Name? { Name(description) }

  package static func < (lhs: Self, rhs: Self) -> Bool { lhs.description < rhs.description }

  /// No pattern matches a private name.
  package func matches(_ name: Name) -> Bool {
    guard !name.isPrivate else { return false }
    var text = name.description
    return text.withUTF8 { bytes in
      var start = 0
      for segment in segments {
        guard start < bytes.count else { return false }
        let end = bytes[start...].firstIndex(of: UInt8(ascii: ".")) ?? bytes.count
        switch segment {
        case .rest: return true
        case .literal(let literal) where !literal.elementsEqual(bytes[start..<end]): return false
        default: start = end + 1
        }
      }
      return start > bytes.count
    }
  }

  /// Whether it matches every name that the other does.
  package func contains(_ other: Self) -> Bool {
    for (outer, inner) in zip(segments, other.segments) {
      if outer == .rest { return true }
      guard inner != .rest, outer == .one || outer == inner else { return false }
    }
    return segments.count == other.segments.count
  }

  /// Whether some name matches both.
  package func overlaps(_ other: Self) -> Bool {
    for (own, others) in zip(segments, other.segments) {
      if own == .rest || others == .rest { return true }
      guard own == .one || others == .one || own == others else { return false }
    }
    return segments.count == other.segments.count
  }

  /// The pattern with more literal segments is the more specific. In a tie, it is the one with the
  /// narrower segment where they first differ.
  package func isMoreSpecific(than other: Self) -> Bool {
    other.specificity.lexicographicallyPrecedes(specificity)
  }

  private var specificity: [Int] {
    let narrowness = segments.map { $0 == .rest ? 0 : $0 == .one ? 1 : 2 }
    return [narrowness.count { $0 == 2 }] + narrowness
  }
}
