package import Core
package import JSON

/// What a source reads. Its text is stored in snapshots and checkpoints.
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

/// What a source reads, how, and from where.
package struct LogQuery: Sendable {
  /// Where an earlier reader stood. It takes the place of `options.from`.
  package struct Resume: Sendable {
    package let bookmark: String
    /// The new reader also passes over everything up to this sequence.
    package var passing: UInt64 = 0
    /// What the earlier reader read, if an edit has changed that.
    package var formerAddress: LogAddress?

    package init(bookmark: String) { self.bookmark = bookmark }
  }

  package let address: LogAddress
  package let options: ReadOptions
  package var resume: Resume?
  /// Where in its definition the source stands, by which a run with fresh state finds its place.
  /// A source that is subscribed to on account of a value has none.
  package var site: String?

  package init(_ address: LogAddress, options: ReadOptions = ReadOptions()) {
    self.address = address
    self.options = options
  }
}
