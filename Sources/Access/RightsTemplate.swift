import Core
package import JSON

/// Rights in whose patterns a whole segment may be `{CLAIM}`, as in `{"subscribe":["inbox.{sub}"]}`.
package struct RightsTemplate: Sendable {
  private struct Pattern {
    enum Segment {
      case literal(String)
      /// An index into `claims`.
      case claim(Int)
    }

    var segments: [Segment] = []
    /// Each claim that it names, once. So two mentions of an array stand for the same element.
    var claims: [String] = []
  }

  /// The most patterns that a token's claims may give. Each request is checked against all of them.
  package static let maxPatterns = 1000

  private var patterns: [(right: Right, pattern: Pattern)] = []

  package init(_ json: JSON) throws(AccessError) {
    let syntax = NamePattern.syntax + ", and a whole segment may be {CLAIM}"
    patterns = try Rights.entries(in: json, ignoringUnknown: false, syntax: syntax, Self.parse)
  }

  /// Grants what the template gives for these claims.
  package func fill(from claims: JSON.Object, into rights: inout Rights) throws(AccessError) {
    var room = Self.maxPatterns
    for (right, pattern) in patterns {
      let choices = pattern.claims.map { Self.segments(for: claims[$0] ?? .null) }
      let count = choices.reduce(1) { $0.saturatingMultiplied(by: $1.count) }
      guard count > 0 else { continue }
      if !choices.isEmpty { room -= count }
      guard room >= 0 else {
        throw AccessError("Its claims give over \(Self.maxPatterns) patterns of rights.")
      }
      let combinations = choices.reduce([[String]()]) { combinations, choice in
        combinations.flatMap { combination in choice.map { combination + [$0] } }
      }
      for values in combinations {
        if let filled = Self.fill(pattern, with: values) { rights.grant(right, on: filled) }
      }
    }
  }

  private static func fill(_ pattern: Pattern, with values: [String]) -> NamePattern? {
    let texts = pattern.segments.map { segment in
      switch segment {
      case .literal(let text): text
      case .claim(let index): values[index]
      }
    }
    return NamePattern(texts.joined(separator: "."))
  }

  /// What a claim stands for, as `tosegment` writes it. No result has a dot or a wildcard.
  private static func segments(for claim: JSON) -> Set<String> {
    let texts = (claim.array ?? [claim]).compactMap { value -> [UInt8]? in
      value.double?.isFinite == true ? value.canonicalText : value.string.map { Array($0.utf8) }
    }
    let segments = texts.map(Name.segment(escaping:))
    return Set(segments.filter { (1...Name.maxLength).contains($0.count) }.map(String.init(utf8:)))
  }

  /// A claim's name may have dots, as one that is a URL does.
  private static func parse(_ text: String) -> Pattern? {
    var pattern = Pattern()
    var rest = ArraySlice(text.utf8)
    repeat {
      if rest.pop(oneOf: "{") {
        let name = rest.prefix { !"{}".utf8.contains($0) }
        rest = rest.dropFirst(name.count)
        guard !name.isEmpty, rest.pop(oneOf: "}") else { return nil }
        let claim = String(utf8: name)
        let index = pattern.claims.firstIndex(of: claim) ?? pattern.claims.count
        if index == pattern.claims.count { pattern.claims.append(claim) }
        pattern.segments.append(.claim(index))
      } else {
        let literal = rest.prefix { $0 != UInt8(ascii: ".") }
        rest = rest.dropFirst(literal.count)
        pattern.segments.append(.literal(String(utf8: literal)))
      }
    } while rest.pop(oneOf: ".")
    let isValid = rest.isEmpty && fill(pattern, with: pattern.claims.map { _ in "x" }) != nil
    return isValid ? pattern : nil
  }
}
