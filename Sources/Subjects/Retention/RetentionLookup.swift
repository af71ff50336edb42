package import Log

/// A search that retention needs among a subject's evicted records.
package struct RetentionLookup {
  enum Purpose {
    /// To shed what retention no longer keeps.
    case head
    /// To measure what the slowest reader of a `block` subject has yet to take.
    case floor
  }

  package let search: Search
  let subject: Subject
  let purpose: Purpose

  init(of purpose: Purpose, in subject: Subject, reaching threshold: Threshold) {
    self.purpose = purpose
    self.subject = subject
    search = subject.search(for: threshold)
  }
}
