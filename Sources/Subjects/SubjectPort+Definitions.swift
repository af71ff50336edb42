package import Core
package import Log

extension SubjectPort {
  /// Defines a subject, and reports whether it is new once it and its initial value are stored.
  package func define(
    _ name: Name, as settings: SubjectSettings, if condition: DefinitionCondition? = nil,
    then completion: @escaping (Result<Bool, Refusal>) -> Void
  ) {
    let isNew: Bool
    do {
      isNew = try hub.withTable { table throws(Refusal) in
        guard condition?.holds(for: table.digest(of: name)) != false else { throw .conditionFailed }
        return try table.define(name, as: settings)
      }
    } catch {
      return completion(.failure(error))
    }
    func finish() { save { completion($0.map { .failure(.unavailable($0)) } ?? .success(isNew)) } }
    guard let initial = Change(initialValueOf: name, settings) else { return finish() }
    submit(initial) { outcome in
      if case .failure(let refusal) = outcome { completion(.failure(refusal)) } else { finish() }
    }
  }

  /// Defines subjects and the defaults of patterns, or none if there is no room for all.
  package func define(_ all: [(pattern: NamePattern, settings: SubjectSettings)]) -> Bool {
    hub.withTable { table in
      guard table.hasRoom(toDefine: all.map(\.pattern)) else { return false }
      for (pattern, settings) in all {
        guard let name = pattern.name else {
          _ = try? table.setDefaults(settings, for: pattern)
          continue
        }
        _ = try? table.define(name, as: settings)
        if let subject = table.subjects[name] { table.submitInitial(of: subject, from: inbox) }
      }
      return true
    }
  }

  /// Creates a subject that only the holder of its name can reach. It stays until it is deleted.
  ///
  /// The durable readers of a log that it replaces hold it from its start.
  package func createPrivate(_ settings: SubjectSettings, replacing old: Name? = nil) -> Name {
    hub.withTable { $0.createPrivate(settings, replacing: old) }
  }

  /// Gives a private subject other settings, if it is still there.
  package func redefinePrivate(_ name: Name, as settings: SubjectSettings) {
    hub.withTable { table in
      if table.subjects[name] != nil { _ = try? table.define(name, as: settings) }
    }
  }

  /// Sets the defaults of subjects later created by first use, or removes them.
  /// Returns whether the pattern had any. `save` tells when that is stored.
  package func setDefaults(
    _ settings: SubjectSettings?, for pattern: NamePattern, if condition: DefinitionCondition? = nil
  ) throws(Refusal) -> Bool {
    try hub.withTable { table throws(Refusal) in
      try table.require(condition, of: pattern)
      return try table.setDefaults(settings, for: pattern)
    }
  }

  package func defaults(for pattern: NamePattern) -> SubjectSettings? {
    hub.withTable { table in table.defaults.first { $0.pattern == pattern }?.settings }
  }

  /// Of the settings of a subject, or of the defaults of a pattern, if it has any.
  package func digest(of pattern: NamePattern) -> UInt64? {
    hub.withTable { $0.digest(of: pattern) }
  }

  /// Whether a subject has failed, and its durable readers have committed all of its values.
  package func hasFailedAndDrained(_ name: Name) -> Bool {
    hub.withTable { table in
      guard let subject = table.subjects[name], case .failed = subject.ending?.value else {
        return false
      }
      return subject.heldFrom ?? subject.log.end == subject.log.end
    }
  }

  package func has(_ name: Name) -> Bool { hub.withTable { $0.subjects[name] != nil } }

  /// Whether a place is in the subject that has this name now.
  package func contains(_ position: Position, in name: Name) -> Bool {
    hub.withTable { $0.subjects[name]?.contains(position, by: $0.history.epochs) == true }
  }

  package func status(of name: Name) -> SubjectStatus? {
    hub.withTable { table in
      table.subjects[name].map { subject in
        table.applyRetention(to: subject)
        return subject.status(in: table.history)
      }
    }
  }

  /// The settings of the subjects that were defined, and the defaults of patterns.
  package var definitions: [(name: String, settings: SubjectSettings)] {
    hub.withTable { table in
      table.subjects.values.filter { $0.isDefined && !$0.name.isPrivate }
        .map { ($0.name.description, $0.status(in: table.history).settings) }
        + table.defaults.map { ($0.pattern.description, $0.settings) }
    }
  }

  /// The names of all subjects, in no order. Going through them holds no lock.
  package var names: some Sequence<Name> {
    hub.withTable { $0.subjects }.keys.lazy.filter { !$0.isPrivate }
  }
}

extension SubjectTable {
  func require(_ condition: DefinitionCondition?, of pattern: NamePattern) throws(Refusal) {
    if condition?.holds(for: digest(of: pattern)) == false { throw .conditionFailed }
  }

  fileprivate func digest(of pattern: NamePattern) -> UInt64? {
    guard let name = pattern.name else {
      return defaults.first { $0.pattern == pattern }?.settings.digest
    }
    return digest(of: name)
  }

  fileprivate func digest(of name: Name) -> UInt64? { born(name)?.shownSettings.digest }
}
