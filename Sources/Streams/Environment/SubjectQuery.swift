package import Core

/// Which subjects a `subject` source reads, and how.
package struct SubjectQuery: Sendable {
  /// One subject if it has a `name`, and otherwise all that match.
  package var pattern: NamePattern
  package var options: ReadOptions

  package init(pattern: NamePattern, options: ReadOptions = ReadOptions()) {
    self.pattern = pattern
    self.options = options
  }
}
