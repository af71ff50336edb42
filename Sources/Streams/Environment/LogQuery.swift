package import Core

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
