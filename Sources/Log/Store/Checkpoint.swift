package import Core

/// The state of an `always` run, which is committed with its output and goes when its log does.
package struct Checkpoint: Sendable {
  /// Parts of a snapshot by shelf and number. `nil` removes one.
  package typealias Parts = [Int: [Int: [UInt8]?]]

  package let pipeline: Name
  /// Of the definition that it is a run of.
  package let fingerprint: UInt64
  /// Where it stands in the logs that it reads, as JSON.
  package let places: [UInt8]
  /// `nil` if it is not running.
  package var snapshot: [UInt8]?
  /// In a commit, the parts that have changed. In a store's contents, all of them.
  package var parts: Parts = [:]
  /// Whether the parts that are not listed stay, but for those on `droppedShelves`.
  package var isPartial = false
  package var droppedShelves: [Int] = []

  package init(pipeline: Name, fingerprint: UInt64, places: [UInt8]) {
    (self.pipeline, self.fingerprint, self.places) = (pipeline, fingerprint, places)
  }

  package var size: Int {
    parts.values.joined().reduce(snapshot?.count ?? 0) { $0 + ($1.value?.count ?? 0) }
  }
}
