package import Core
package import JSON
package import Log
import Operators
import Subjects

/// Changes definitions. Each call completes once the change is stored and this node's runs follow it.
package protocol Registrar {
  /// With whether the thing was there before.
  typealias Completion = (Result<Bool, BrokerError>) -> Void

  /// A pattern defines the defaults of the subjects that match it.
  func define(
    subject pattern: NamePattern, as definition: JSON, if: DefinitionCondition?,
    then: @escaping Completion)
  func deleteDefaults(of pattern: NamePattern, if: DefinitionCondition?, then: @escaping Completion)
  func define(
    pipeline name: Name, as definition: JSON, if: DefinitionCondition?, then: @escaping Completion)
  func deletePipeline(_ name: Name, if: DefinitionCondition?, then: @escaping Completion)
  func setConnected(_ isConnected: Bool, pipeline name: Name, then: @escaping Completion)
  /// Starts an `always` run again, with fresh state and a new log.
  func restart(pipeline name: Name, from start: ReadOptions.Start, then: @escaping Completion)

  /// Defines everything in a file, or nothing.
  func load(_ file: Definitions, then: @escaping Completion)
}

extension BrokerPort {
  package var registrar: any Registrar {
    subjects.isClustered ? ClusterRegistrar(port: self) : LocalRegistrar(port: self)
  }

  func save(reporting existed: Bool, to completion: @escaping Registrar.Completion) {
    subjects.save {
      completion($0.map { .failure(.subject(.unavailable($0))) } ?? .success(existed))
    }
  }
}

/// One node changes its memory first, and then waits for its store.
private struct LocalRegistrar: Registrar {
  let port: BrokerPort

  func define(
    subject pattern: NamePattern, as definition: JSON, if condition: DefinitionCondition?,
    then completion: @escaping Completion
  ) {
    let settings: SubjectSettings
    do {
      settings = try SubjectSettings(DefinitionNode(definition), limits: port.broker.limits)
    } catch {
      return completion(.failure(.invalidDefinition(error)))
    }
    guard let name = pattern.name else {
      return setDefaults(settings, for: pattern, if: condition, then: completion)
    }
    port.subjects.define(name, as: settings, if: condition) {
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
    port.define(definition, as: name, if: condition) { result in
      guard case .success(let isNew) = result else { return completion(result) }
      port.save(reporting: !isNew, to: completion)
    }
  }

  func restart(
    pipeline name: Name, from start: ReadOptions.Start, then completion: @escaping Completion
  ) {
    port.restart(pipeline: name, from: start) { save(unless: $0, then: completion) }
  }

  func deletePipeline(
    _ name: Name, if condition: DefinitionCondition?, then completion: @escaping Completion
  ) {
    do {
      try port.deletePipeline(name, if: condition) { port.save(reporting: true, to: completion) }
    } catch {
      completion(.failure(error))
    }
  }

  func setConnected(_ isConnected: Bool, pipeline name: Name, then completion: @escaping Completion)
  {
    do { try port.setConnected(isConnected, pipeline: name) { completion(.success(true)) } } catch {
      completion(.failure(error))
    }
  }

  func load(_ file: Definitions, then completion: @escaping Completion) {
    port.load(file) { save(unless: $0, then: completion) }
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
        reporting: try port.subjects.setDefaults(settings, for: pattern, if: condition),
        to: completion)
    } catch {
      completion(.failure(.subject(error)))
    }
  }
}
