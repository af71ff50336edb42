package import Core

/// A fencing token. Where several servers share a log, it marks a write that counts only while its
/// author still has the right to write, which it was given for one term.
package struct Fence: Hashable, Sendable {
  package let author: Name
  package let term: UInt64

  package init(author: Name, term: UInt64) {
    self.author = author
    self.term = term
  }
}
