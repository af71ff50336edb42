package import Core
package import JSON

/// Something that a token can allow on a subject, a pipeline or a group. The raw values are the keys in a token.
package enum Right: String, CaseIterable, Sendable {
  case publish, complete, subscribe, pipelines, work
}

/// What someone who is not the admin may do, and to which names.
package struct Rights: Hashable, Sendable {
  private var patterns: [Right: [NamePattern]] = [:]

  package init() {}

  /// Reads rights such as `{"subscribe":["news.*"]}`. Unknown rights are ignored in a token, whose
  /// issuer may know a later version of Weir. In a flag they are errors, since they are typos.
  package init(_ json: JSON, ignoringUnknown: Bool) throws(AccessError) {
    let entries = try Self.entries(
      in: json, ignoringUnknown: ignoringUnknown, syntax: NamePattern.syntax, NamePattern.init)
    for (right, pattern) in entries { grant(right, on: pattern) }
  }

  /// Each right of the JSON with each of its patterns, which `parse` reads.
  static func entries<Pattern>(
    in json: JSON, ignoringUnknown: Bool, syntax: @autoclosure () -> String,
    _ parse: (String) -> Pattern?
  ) throws(AccessError) -> [(right: Right, pattern: Pattern)] {
    guard let members = json.object else {
      throw AccessError(#"Rights are an object, such as {"subscribe":["news.*"]}."#)
    }
    var entries: [(right: Right, pattern: Pattern)] = []
    for (key, value) in members {
      guard let right = Right(rawValue: key) else {
        if ignoringUnknown { continue }
        let names = Right.allCases.map(\.rawValue)
        let advice = key.nearest(in: names).map { "Did you mean \"\($0)\"?" }
        throw AccessError(
          "There is no right \(key.quoted). "
            + (advice ?? "The rights are \(names.joined(separator: ", "))."))
      }
      if value.isNull { continue }
      guard let texts = value.array else {
        throw AccessError(#""\#(key)" must be an array of patterns, such as ["news.*"]."#)
      }
      for text in texts {
        guard let pattern = text.string.flatMap(parse) else {
          let shown = (text.string ?? text.description).quoted
          throw AccessError("In \"\(key)\", \(shown) is no pattern. Use \(syntax()).")
        }
        entries.append((right, pattern))
      }
    }
    return entries
  }

  package mutating func grant(_ right: Right, on pattern: NamePattern) {
    patterns[right, default: []].append(pattern)
  }

  package func allows(_ right: Right, on name: Name) -> Bool {
    patterns[right]?.contains { $0.matches(name) } ?? false
  }

  /// A pattern is allowed only if a single granted pattern contains all of it.
  package func allows(_ right: Right, on pattern: NamePattern) -> Bool {
    patterns[right]?.contains { $0.contains(pattern) } ?? false
  }

  package var json: JSON {
    let members = Right.allCases.compactMap { right in
      patterns[right].map { (right.rawValue, JSON.array($0.map { .string($0.description) })) }
    }
    return .object(JSON.Object(members))
  }
}
