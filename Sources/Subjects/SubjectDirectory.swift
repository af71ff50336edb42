package import Core
import Log

/// Answers questions about the subjects. Any thread may ask.
package struct SubjectDirectory: Sendable {
  let hub: SubjectHub

  package func has(_ name: Name) -> Bool { hub.withTable { $0.catalog[name] != nil } }

  package func status(of name: Name) -> SubjectStatus? {
    hub.withTable { table in
      table.catalog[name].map { subject in
        table.retention.apply(to: subject)
        return SubjectStatus(of: subject, in: table.sequencer.history)
      }
    }
  }

  package func defaults(for pattern: NamePattern) -> SubjectSettings? {
    hub.withTable { $0.catalog.defaults(for: pattern) }
  }

  /// The digest of the settings of a subject, or of the defaults of a pattern, if there are any.
  package func digest(of pattern: NamePattern) -> UInt64? {
    hub.withTable { $0.catalog.digest(of: pattern) }
  }

  /// Whether a subject has failed, and its durable readers have committed all of its values.
  package func hasFailedAndDrained(_ name: Name) -> Bool {
    hub.withTable { table in
      guard let subject = table.catalog[name], case .failed = subject.ending?.value else {
        return false
      }
      return subject.heldFrom ?? subject.log.end == subject.log.end
    }
  }

  /// Whether a place is in the subject that has this name now.
  package func contains(_ position: Position, in name: Name) -> Bool {
    hub.withTable { $0.catalog[name]?.contains(position, by: $0.sequencer.history.epochs) == true }
  }

  /// The settings of the subjects that were defined, and the defaults of patterns, in no order.
  package var definitions: [(name: String, settings: SubjectSettings)] {
    hub.withTable { table in
      table.catalog.subjects.filter { $0.usage.isDefined && !$0.name.isPrivate }
        .map { ($0.name.description, $0.shownSettings) }
        + table.catalog.allDefaults.map { ($0.pattern.description, $0.value) }
    }
  }

  /// The names of all subjects, in no order. Going through them holds no lock.
  package var names: some Sequence<Name> {
    hub.withTable { $0.catalog.byName }.keys.lazy.filter { !$0.isPrivate }
  }

  package var metrics: SubjectMetrics {
    let diskBytes = hub.archive.diskUsage
    return hub.withLog { log, table in
      SubjectMetrics(
        subjects: table.catalog.subjects.count, keys: table.keys.count,
        published: table.writer.published.values, publishedBytes: table.writer.published.bytes,
        commitTimes: log.metrics.times, failedCommits: log.metrics.failures,
        memoryBytes: table.retention.memory.used, diskBytes: diskBytes,
        heldBytes: table.holds.bytesBeyondRetention)
    }
  }
}
