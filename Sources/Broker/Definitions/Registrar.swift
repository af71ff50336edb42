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
  func define(
    group name: Name, as definition: JSON, if: DefinitionCondition?, then: @escaping Completion)
  func deleteGroup(_ name: Name, if: DefinitionCondition?, then: @escaping Completion)
  func setConnected(_ isConnected: Bool, pipeline name: Name, then: @escaping Completion)
  /// Starts an `always` run again, with fresh state and a new log.
  func restart(pipeline name: Name, from start: ReadOptions.Start, then: @escaping Completion)

  /// Revokes a user's tokens as of `time`. If that is `nil`, it lifts the revocation.
  func setRevocation(of user: UserID, to time: Timestamp?, then: @escaping Completion)

  /// Defines everything in a file, or nothing.
  func load(_ file: Definitions, then: @escaping Completion)
  /// Refuses what `load` would refuse now, and changes nothing.
  func check(_ file: Definitions, then: @escaping (BrokerError?) -> Void)
}
