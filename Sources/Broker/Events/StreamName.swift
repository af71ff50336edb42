package import Core
import Streams
import Subjects

/// The stream that an event comes from.
package struct StreamName: Hashable, Sendable {
  package var subject: Name?
  package var pipeline: Name?

  package init(subject: Name? = nil, pipeline: Name? = nil) {
    self.subject = subject
    self.pipeline = pipeline
  }
}
