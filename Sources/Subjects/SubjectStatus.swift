package import Core
package import Log

/// A subject as `GET` describes it.
package struct SubjectStatus: Sendable {
  package let name: Name
  package let settings: SubjectSettings
  package let published: Int
  package let retained: Int
  package let subscribers: Int
  /// The values that readers have been told they missed, since the process started.
  package let missed: Int
  /// The publishes that wait for room.
  package let blocked: Int
  /// The id of the last value, if there was one.
  package let last: Position?
  package let ending: Ending?
  /// The setting `verify` that binds it, which may be a pattern's.
  package let verification: [UInt8]?
}

extension SubjectStatus {
  init(of subject: Subject, in history: StoreHistory, verification: [UInt8]?) {
    let log = subject.log
    let makesPublishersWait = subject.settings.whenFull.blocks || subject.holds != nil
    self.init(
      name: subject.name, settings: subject.shownSettings, published: log.end, retained: log.count,
      subscribers: subject.readers.attachments.reduce(0) { $0 + $1.readerCount },
      missed: subject.readers.missed, blocked: makesPublishersWait ? subject.waiters.count : 0,
      last: log.end > 0 ? subject.position(at: log.end, in: history) : nil,
      ending: subject.ending?.value, verification: verification)
  }
}
