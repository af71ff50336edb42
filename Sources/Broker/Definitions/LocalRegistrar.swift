import Core
import JSON
import Log
import Operators
import Subjects
import Users

/// One node changes its memory first, and then waits for its store.
struct LocalRegistrar: Registrar {
  let port: BrokerPort

  func define(
    subject pattern: NamePattern, as definition: JSON, if condition: DefinitionCondition?,
    then completion: @escaping Completion
  ) {
    let settings: SubjectSettings
    do {
      settings = try SubjectSettings(
        DefinitionNode(definition), limits: port.broker.limits, secrets: port.broker.secrets)
    } catch {
      return completion(.failure(.invalidDefinition(error)))
    }
    guard let name = pattern.name else {
      return setDefaults(settings, for: pattern, if: condition, then: completion)
    }
    port.subjects.editor.define(name, as: settings, if: condition) {
      completion($0.map(!).mapError(BrokerError.subject))
    }
  }

  func deleteDefaults(
    of pattern: NamePattern, if condition: DefinitionCondition?,
    then completion: @escaping Completion
  ) {
    setDefaults(nil, for: pattern, if: condition, then: completion)
  }

  func define(
    pipeline name: Name, as definition: JSON, if condition: DefinitionCondition?,
    then completion: @escaping Completion
  ) {
    port.editor.define(definition, as: name, if: condition) { result in
      guard case .success(let isNew) = result else { return completion(result) }
      port.save(reporting: !isNew, to: completion)
    }
  }

  func restart(
    pipeline name: Name, from start: ReadOptions.Start, then completion: @escaping Completion
  ) {
    port.editor.restart(name, from: start) { save(unless: $0, then: completion) }
  }

  func deletePipeline(
    _ name: Name, if condition: DefinitionCondition?, then completion: @escaping Completion
  ) {
    do {
      try port.editor.delete(name, if: condition) { port.save(reporting: true, to: completion) }
    } catch {
      completion(.failure(error))
    }
  }

  func define(
    group name: Name, as definition: JSON, if condition: DefinitionCondition?,
    then completion: @escaping Completion
  ) {
    port.editor.define(group: name, as: definition, if: condition) { result in
      guard case .success(let isNew) = result else { return completion(result) }
      port.save(reporting: !isNew, to: completion)
    }
  }

  func deleteGroup(
    _ name: Name, if condition: DefinitionCondition?, then completion: @escaping Completion
  ) {
    do {
      try port.editor.deleteGroup(name, if: condition) {
        port.save(reporting: true, to: completion)
      }
    } catch {
      completion(.failure(error))
    }
  }

  func setConnected(_ isConnected: Bool, pipeline name: Name, then completion: @escaping Completion)
  {
    do {
      try port.runs.setConnected(isConnected, pipeline: name) { completion(.success(true)) }
    } catch {
      completion(.failure(error))
    }
  }

  func setRevocation(
    of user: UserID, to time: Timestamp?, then completion: @escaping Completion
  ) {
    let edit = StateEdit(revoking: user, at: time)
    // Under this lock, two edits reach the list and the store in the same order.
    port.broker.pipelines.withDefinitions { _ in
      port.broker.revocations.apply(edit)
      port.subjects.edit([edit])
    }
    port.save(reporting: false, to: completion)
  }

  func load(_ file: Definitions, then completion: @escaping Completion) {
    port.editor.load(file) { save(unless: $0, then: completion) }
  }

  func check(_ file: Definitions, then completion: @escaping (BrokerError?) -> Void) {
    port.editor.load(file, isDryRun: true, then: completion)
  }

  private func save(unless error: BrokerError?, then completion: @escaping Completion) {
    if let error { completion(.failure(error)) } else { port.save(reporting: true, to: completion) }
  }

  private func setDefaults(
    _ settings: SubjectSettings?, for pattern: NamePattern, if condition: DefinitionCondition?,
    then completion: @escaping Completion
  ) {
    do {
      port.save(
        reporting: try port.subjects.editor.setDefaults(settings, for: pattern, if: condition),
        to: completion)
    } catch {
      completion(.failure(.subject(error)))
    }
  }
}
