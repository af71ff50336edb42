package import Core
package import JSON

package enum Right: String, CaseIterable, Sendable {
  case publish, complete, subscribe, pipelines
}

/// What someone who is not the admin may do, and to which names.
package struct Rights: Hashable, Sendable {
  private var patterns: [Right: [NamePattern]] = [:]

  package init() {}

  /// A token may come from a backend that knows later rights. In a flag, an unknown one is a typo.
  package init(_ json: JSON, ignoringUnknown: Bool) throws(AccessError) {
    let names = Right.allCases.map(\.rawValue)
    guard let members = json.object else {
      throw AccessError(#"Rights are an object, such as {"subscribe":["news.*"]}."#)
    }
    for (key, value) in members {
      guard let right = Right(rawValue: key) else {
        if ignoringUnknown { continue }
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
        guard let pattern = text.string.flatMap(NamePattern.init) else {
          let shown = (text.string ?? text.description).quoted
          throw AccessError("In \"\(key)\", \(shown) is no pattern. Use \(NamePattern.syntax).")
        }
        grant(right, on: pattern)
      }
    }
  }

  package mutating func grant(_ right: Right, on pattern: NamePattern) {
    patterns[right, default: []].append(pattern)
  }

  package func allow(_ right: Right, on name: Name) -> Bool {
    patterns[right]?.contains { $0.matches(name) } ?? false
  }

  /// It has to lie within one granted pattern.
  package func allow(_ right: Right, on pattern: NamePattern) -> Bool {
    patterns[right]?.contains { $0.contains(pattern) } ?? false
  }

  package var json: JSON {
    let members = Right.allCases.compactMap { right in
      patterns[right].map { (right.rawValue, JSON.array($0.map { .string($0.description) })) }
    }
    return .object(JSON.Object(members))
  }
}

/// Why a token or some rights are not accepted. It never quotes a token.
package struct AccessError: Error, Hashable {
  package let message: String

  init(_ message: String) { self.message = message }
}
