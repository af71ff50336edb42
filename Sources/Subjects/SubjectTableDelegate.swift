package import Core

/// What a table asks of its commit log, and what it tells it about changes that no write carries.
///
/// Every method is called under the hub's lock, in the middle of a change to the table, so it must
/// only take notes.
package protocol SubjectTableDelegate: AnyObject {
  /// Whether the archive has the records of durable subjects, so that they may leave memory.
  var archivesDurableRecords: Bool { get }

  /// The incarnation for a subject that this server is creating by itself, as for a reader.
  func nextIncarnation(isPrivate: Bool) -> UInt64

  /// The time against which the ages of a subject's values are measured.
  func retentionTime(of subject: Subject) -> Timestamp

  /// The subject has gained its first reader, or lost its last.
  func readersDidChange(of subject: Subject)

  /// This table's readers keep more or less of the subject with this name. That is urgent if they
  /// keep more, or if a publisher may be waiting.
  func readersDidMove(in name: Name, isUrgent: Bool)

  /// A durable reader has begun or ceased to read a pattern.
  func patternsDidChange(of durableReader: Name)

  /// The readers before this offset have kept the subject full for too long, and are failed.
  func didFailReaders(of subject: Subject, before offset: Int)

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

/// The first three matter only to a log that several servers share. The others matter only to one
/// that does not learn of every change from its own entries.
extension SubjectTableDelegate {
  package func readersDidMove(in name: Name, isUrgent: Bool) {}
  package func patternsDidChange(of durableReader: Name) {}
  package func didFailReaders(of subject: Subject, before offset: Int) {}

  package func subjectDidChange(_ subject: Subject, isUrgent: Bool) {}
  package func subjectDidShed(_ subject: Subject, from oldStart: Int) {}

  package func defaultsDidChange(of pattern: NamePattern, to settings: SubjectSettings?) {}
  package func didAdmit(_ submission: Submission, waiting: Int) {}
}
