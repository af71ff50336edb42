package import Core

/// The subjects that one reader merges: some patterns, each with the way in which it is read.
package struct PatternSelection: Sendable {
  /// One pattern, and the way in which it is read.
  package struct Stream: Sendable {
    let pattern: NamePattern
    let options: ReadOptions

    package init(_ pattern: NamePattern, options: ReadOptions) {
      self.pattern = pattern
      self.options = options
    }
  }

  let streams: [Stream]
  /// Whether bookmarks say which patterns they are of, so that they can resume with other ones.
  let namesPatterns: Bool

  /// Whether it stands in for the operator `merge`, which takes one value ahead from each input. The
  /// failure of a subject that is named outright then needs no demand for the last value before it.
  let takesOneAhead: Bool

  /// Patterns that overlap must have the same options.
  package init(_ streams: [Stream], namesPatterns: Bool = false, takesOneAhead: Bool = false) {
    self.takesOneAhead = takesOneAhead
    self.streams = streams
    self.namesPatterns = namesPatterns
  }

  var patterns: [NamePattern] { streams.map(\.pattern) }

  func indices(matching name: Name) -> [Int] {
    streams.count == 1 ? [0] : streams.indices.filter { streams[$0].pattern.matches(name) }
  }

  func failsAhead(with name: Name) -> Bool {
    takesOneAhead && streams.contains { $0.pattern.name == name }
  }

  func options(for name: Name) -> ReadOptions {
    streams[indices(matching: name).first ?? 0].options
  }
}
