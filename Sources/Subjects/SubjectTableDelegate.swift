package import Core

/// What a table asks of its commit log, and what it tells it about changes that no write carries.
///
/// Every method is called under the hub's lock, in the middle of a change to the table, so it must
/// only take notes.
package protocol SubjectTableDelegate: AnyObject {
  /// Whether the archive has the records of durable subjects, so that they may leave memory.
  var archivesDurableRecords: Bool { get }

  /// Whether a publish can be made to wait for room. If not, holds give way when memory is short.
  var letsPublishersWait: Bool { get }

  /// The incarnation for a subject that this server is creating by itself, as for a reader.
  func nextIncarnation(isPrivate: Bool) -> UInt64

  /// The time against which the ages of a subject's values are measured.
  func retentionTime(of subject: Subject) -> Timestamp

  /// The subject has gained its first reader, or lost its last.
  func readersDidChange(of subject: Subject)

  /// Its settings or its state have changed. What is not urgent may be stored a little later.
  func subjectDidChange(_ subject: Subject, isUrgent: Bool)

  /// It has shed records, of which `oldStart` was the first.
  func subjectDidShed(_ subject: Subject, from oldStart: Int)

  /// The table needs a place among the subject's evicted records, such as where retention begins.
  /// A lookup that is not urgent can wait for a commit that is coming anyway.
  func needsLookup(in subject: Subject, isUrgent: Bool)

  /// `settings` is `nil` if the pattern's defaults were removed.
  func defaultsDidChange(of pattern: NamePattern, to settings: SubjectSettings?)

  /// A submission has been admitted, and `waiting` of them are now ready to be committed.
  func didAdmit(_ submission: Submission, waiting: Int)
}

/// A log that learns of every change from its own entries has no use for these.
extension SubjectTableDelegate {
  package func subjectDidChange(_ subject: Subject, isUrgent: Bool) {}
  package func subjectDidShed(_ subject: Subject, from oldStart: Int) {}
  package func needsLookup(in subject: Subject, isUrgent: Bool) {}
  package func defaultsDidChange(of pattern: NamePattern, to settings: SubjectSettings?) {}
  package func didAdmit(_ submission: Submission, waiting: Int) {}
}
