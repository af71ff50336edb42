package import Core
package import Log

/// Answers questions about the subjects. Any thread may ask.
package struct SubjectDirectory: Sendable {
  let hub: SubjectHub

  /// It is asked before a publish, so it looks the name up as a publish does.
  package func has(_ name: Name) -> Bool {
    hub.withTable { $0.catalog.subject(publishedTo: name) != nil }
  }

  package func status(of name: Name) -> SubjectStatus? {
    hub.withTable { table in
      table.catalog[name].map { subject in
        table.retention.apply(to: subject)
        return SubjectStatus(
          of: subject, in: table.sequencer.history,
          verification: table.catalog.verification(for: name))
      }
    }
  }

  /// The `type` of a subject, or of the defaults that it would be created with. It takes no lock on a
  /// server that has never had a type.
  package func type(of name: Name) -> [UInt8]? {
    guard hub.options.typeSightings.value > 0 else { return nil }
    return hub.withTable { table in
      guard let subject = table.catalog.subject(publishedTo: name), !subject.isProvisional else {
        return table.catalog.defaultSettings(for: name).type
      }
      return subject.settings.type
    }
  }

  /// False while no subject or pattern has had `presence`. It takes no lock.
  package var mayHavePresence: Bool { hub.options.presenceSightings.value > 0 }

  /// Whether a subject has `presence`, or would be created with it.
  package func hasPresence(_ name: Name) -> Bool {
    mayHavePresence
      && hub.withTable {
        ($0.catalog[name]?.settings ?? $0.catalog.defaultSettings(for: name)).hasPresence
      }
  }

  /// Whether a subject has `"whenFull": "block"`, or would be created with it.
  package func blocks(_ name: Name) -> Bool {
    hub.withTable {
      ($0.catalog[name]?.settings ?? $0.catalog.defaultSettings(for: name)).whenFull.blocks
    }
  }

  /// The subjects that match, in no order.
  package func names(matching pattern: NamePattern) -> [Name] {
    hub.withTable { $0.catalog.subjects(matching: pattern).map(\.name) }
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

  /// The store's epochs, and its last sequence.
  package var ordering: (epochs: EpochHistory, sequence: UInt64) {
    hub.withTable { ($0.sequencer.history.epochs, $0.sequencer.sequence) }
  }

  /// Throws on a cluster's node that cannot tell whether it has all that the others have.
  package func requireUpToDate() throws(Refusal) {
    try hub.withLog { log, _ throws(Refusal) in try log.requireUpToDate() }
  }

  /// How many subjects there are, other than private ones.
  package var count: Int { hub.withTable { $0.catalog.sortedSubjects.count } }

  /// The first `limit` names after this one, in order.
  package func names(after name: Name?, limit: Int) -> [Name] {
    hub.withTable { table in
      table.catalog.sortedSubjects.elements(after: name?.description, limit: limit).map(\.name)
    }
  }

  /// The names of all subjects, in order. It holds the lock for all of them, so a server does not ask.
  package var names: some Sequence<Name> { names(after: nil, limit: .max) }

  /// Looks at the next `limit` subjects and patterns after `key`, in order.
  ///
  /// - Returns: The settings of those subjects that were defined and the defaults of those patterns,
  ///   and the key to go on from if there may be more.
  package func definitions(after key: String?, limit: Int) -> (
    found: [(name: String, settings: SubjectSettings)], next: String?
  ) {
    hub.withTable { table in
      let subjects = table.catalog.sortedSubjects.elements(after: key, limit: limit)
      let patterns = table.catalog.sortedPatterns.elements(after: key, limit: limit)
      let ends = [
        subjects.dropFirst(limit - 1).first?.sortKey, patterns.dropFirst(limit - 1).first,
      ]
      let next = ends.compactMap(\.self).min()
      var found = subjects.filter(\.usage.isDefined).map { ($0.sortKey, $0.shownSettings) }
      found += patterns.compactMap { text in
        NamePattern(text).flatMap(table.catalog.defaults).map { (text, $0) }
      }
      if let next { found.removeAll { $0.0 > next } }
      return (found.sorted { $0.0 < $1.0 }, next)
    }
  }

  /// The durable readers that keep values beyond retention or make publishes wait, in no order.
  package var backlogs: [ReaderBacklog] { hub.withTable { $0.holds.costlyBacklogs } }

  package var metrics: SubjectMetrics {
    let diskBytes = hub.archive.diskUsage
    return hub.withLog { log, table in
      SubjectMetrics(
        subjects: table.catalog.subjects.count, keys: table.keys.count,
        published: table.writer.published.values, publishedBytes: table.writer.published.bytes,
        commitTimes: log.metrics.times, failedCommits: log.metrics.failures,
        memoryBytes: table.retention.memory.used, diskBytes: diskBytes,
        heldBytes: table.holds.bytesBeyondRetention, backlogBytes: log.metrics.backlog,
        isStoreFull: log.metrics.isFull)
    }
  }
}
