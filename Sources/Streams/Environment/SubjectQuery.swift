package import Core

/// Which subjects to read, and how.
package struct SubjectQuery: Sendable {
  /// One subject if it has a `name`, and otherwise all that match.
  package var pattern: NamePattern
  package var options: ReadOptions
  /// An earlier reader's `bookmark`. It takes the place of `options.from`.
  package var resume: String?
  /// Where in its definition the source stands, by which a run that restarts finds its place again.
  /// A source that is subscribed to on account of a value has none.
  package var site: String?

  package init(pattern: NamePattern, options: ReadOptions = ReadOptions(), resume: String? = nil) {
    self.pattern = pattern
    self.options = options
    self.resume = resume
  }
}
