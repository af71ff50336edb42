package import Core

/// Marks what a pipeline's run writes in a cluster. It counts only while the lease is in that term.
package struct Fence: Hashable, Sendable {
  package let pipeline: Name
  package let term: UInt64

  package init(pipeline: Name, term: UInt64) { (self.pipeline, self.term) = (pipeline, term) }
}
