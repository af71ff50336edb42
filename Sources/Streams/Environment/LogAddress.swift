package import Core
package import JSON

/// The log or logs that a source reads. Its text is stored in snapshots and checkpoints, and so
/// must not change.
package enum LogAddress: Hashable, Sendable, LosslessStringConvertible {
  /// One subject if the pattern has a `name`, and otherwise all that match.
  case subjects(NamePattern)
  /// The log of a shared pipeline. The parameters have been checked against its definition.
  case pipeline(Name, parameters: JSON)

  package init?(_ text: String) {
    let words = text.split(separator: " ", maxSplits: 2)
    if words.count == 3, let name = Name(String(words[1])),
      let parameters = try? JSON(parsing: ArraySlice(words[2].utf8), maxDepth: Limits.deepestJSON)
    {
      self = .pipeline(name, parameters: parameters)
    } else if let pattern = NamePattern(text) {
      self = .subjects(pattern)
    } else {
      return nil
    }
  }

  package var description: String {
    switch self {
    case .subjects(let pattern): pattern.description
    case .pipeline(let name, let parameters): "pipeline \(name) \(parameters)"
    }
  }
}
