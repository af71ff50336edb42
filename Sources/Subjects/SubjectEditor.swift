package import Core
package import Log

/// Changes the settings of subjects in this server's table, at once. The commit log stores them
/// afterwards, and `SubjectPort.save` tells when.
///
/// Where several servers share a commit log, this is only for the private subjects of one of them.
package struct SubjectEditor {
  let port: SubjectPort
  let inbox: Inbox

  private var hub: SubjectHub { port.hub }

  /// Defines a subject, and reports whether it is new once it and its initial value are stored.
  package func define(
    _ name: Name, as settings: SubjectSettings, if condition: DefinitionCondition? = nil,
    then completion: @escaping (Result<Bool, Refusal>) -> Void
  ) {
    let isNew: Bool
    do {
      isNew = try hub.withTable { table throws(Refusal) in
        let existing = table.catalog[name]
        if condition?.holds(for: existing?.shownSettings.digest) == false { throw .conditionFailed }
        if existing == nil { try table.catalog.requireRoom(for: 1) }
        table.define(existing ?? table.lifecycle.create(name, with: settings), as: settings)
        return existing == nil
      }
    } catch {
      return completion(.failure(error))
    }
    func finish() {
      port.save { completion($0.map { .failure(.unavailable($0)) } ?? .success(isNew)) }
    }
    guard let initial = Change(initialValueOf: name, settings) else { return finish() }
    port.submit(initial) { outcome in
      if case .failure(let refusal) = outcome { completion(.failure(refusal)) } else { finish() }
    }
  }

  /// Defines subjects and the defaults of patterns, or none if there is no room for all.
  package func define(_ all: [(pattern: NamePattern, settings: SubjectSettings)]) throws(Refusal) {
    try hub.withTable { table throws(Refusal) in
      try table.catalog.requireRoom(toDefine: all.map(\.pattern))
      for (pattern, settings) in all {
        guard let name = pattern.name else {
          table.setDefaults(settings, for: pattern)
          continue
        }
        let subject = table.catalog[name] ?? table.lifecycle.create(name, with: settings)
        table.define(subject, as: settings)
        table.admissions.submitInitial(of: subject, from: inbox)
      }
    }
  }

  /// Sets the defaults of subjects later created by first use, or removes them. Returns whether the
  /// pattern had any.
  package func setDefaults(
    _ settings: SubjectSettings?, for pattern: NamePattern, if condition: DefinitionCondition? = nil
  ) throws(Refusal) -> Bool {
    try hub.withTable { table throws(Refusal) in
      try table.catalog.require(condition, of: pattern)
      if settings != nil { try table.catalog.requireRoom(toDefine: [pattern]) }
      return table.setDefaults(settings, for: pattern)
    }
  }

  /// As in `SubjectTable`.
  package func createPrivate(_ settings: SubjectSettings, replacing old: Name? = nil) -> Name {
    hub.withTable { $0.createPrivate(settings, replacing: old) }
  }

  /// Gives a private subject other settings, if it is still there.
  package func redefinePrivate(_ name: Name, as settings: SubjectSettings) {
    hub.withTable { table in
      if let subject = table.catalog[name] { table.define(subject, as: settings) }
    }
  }
}
