package import Core

/// A source's request for a reader: which logs, with which options, and from where.
package struct LogQuery: Sendable {
  /// Where an earlier reader stood. It takes the place of `options.from`.
  package struct Resume: Sendable {
    /// The `SubjectReader.bookmark` of the earlier reader.
    package let bookmark: String
    /// The new reader also skips everything up to and including this sequence.
    package var passing: UInt64 = 0
    /// What the earlier reader read, if an edit has changed that.
    package var formerAddress: LogAddress?

    package init(bookmark: String) { self.bookmark = bookmark }
  }

  package let address: LogAddress
  package var options: ReadOptions
  package var resume: Resume?
  /// The source's JSON pointer in its definition. A run that starts with fresh state uses it to
  /// find the position that the source had. It is `nil` for a source within an inner publisher.
  package var site: String?

  package init(_ address: LogAddress, options: ReadOptions = ReadOptions()) {
    self.address = address
    self.options = options
  }
}
