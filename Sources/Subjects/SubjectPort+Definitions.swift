package import Core
import Log

extension SubjectPort {
  /// Defines a subject, and reports whether it is new once its initial value is committed.
  package func define(
    _ name: Name, as settings: SubjectSettings,
    then completion: @escaping (Result<Bool, Refusal>) -> Void
  ) {
    let isNew: Bool
    do {
      isNew = try hub.withTable { table throws(Refusal) in try table.define(name, as: settings) }
    } catch {
      return completion(.failure(error))
    }
    guard let initial = Change(initialValueOf: name, settings) else {
      return completion(.success(isNew))
    }
    submit(initial) { completion($0.map { _ in isNew }) }
  }

  /// Sets the defaults of subjects later created by first use, or removes them.
  /// Returns whether the pattern had any.
  package func setDefaults(
    _ settings: SubjectSettings?, for pattern: NamePattern
  ) throws(Refusal) -> Bool {
    try hub.withTable { table throws(Refusal) in try table.setDefaults(settings, for: pattern) }
  }

  package func defaults(for pattern: NamePattern) -> SubjectSettings? {
    hub.withTable { table in table.defaults.first { $0.pattern == pattern }?.settings }
  }

  package func status(of name: Name) -> SubjectStatus? {
    hub.withTable { table in
      table.subjects[name].map { subject in
        table.applyRetention(to: subject)
        return subject.status(in: table.epoch)
      }
    }
  }

  /// The names of all subjects, in no order. Going through them holds no lock.
  package var names: some Sequence<Name> { hub.withTable { $0.subjects }.keys }
}
