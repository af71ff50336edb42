package import Core
package import Operators
package import Subjects

/// Why the broker did not do what it was asked.
package enum BrokerError: Error {
  case subject(Refusal)
  case unknownPipeline(Name)
  case unknownGroup(Name)
  /// The change would give this group another source or key.
  case groupHasState(Name, pointer: String)
  /// Weir is the only worker of this group.
  case groupPushes(Name)
  case tooManyGroups
  case invalidDefinition(DefinitionError)
  /// It names a pipeline, or a group by its private name.
  case inUse(by: Name)
  /// The change would lose state of the `always` run of this pipeline.
  case hasState(StateConflict, run: Name)
  case notConnectable
  case notRestartable
  case notShared
  /// The definition is an operator of your own, which has no values to subscribe to.
  case isOperator
  case invalidParameter(String)
  /// The pipeline mentions a claim that the subscriber's token lacks.
  case missingClaim(String)
  /// `buffer`, `overflow` or `from` was given for a pipeline that has no log to apply them to.
  case noLogForOptions
  /// The subject does not have the setting `presence`.
  case noPresence
  case tooManyPipelines
  case tooManyRuns
  case tooManyStreams
}
