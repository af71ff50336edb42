import Core
import JSON
import Operators

/// A subscriber's request for a pipeline, with its parameters checked.
struct PipelineCall {
  /// How a subscriber is served.
  enum Way {
    case stateless(StatelessPipeline)
    case shared(StoredPipeline)
    case ownRun
  }

  /// `nil` for a definition that is run without being stored.
  let stored: StoredPipeline?
  private(set) var instance: PipelineInstance
  private(set) var generation: Int
  let options: ReadOptions
  let isTraced: Bool
  private let maySetBound: Bool
  /// All the demand that the subscriber has had.
  var requested: Demand
  private let parameters: Parameters
  private let claims: JSON.Object

  init(
    _ pipeline: Pipeline, stored: StoredPipeline?, generation: Int = 0, parameters: Parameters,
    in request: SubscriptionRequest
  ) throws(BrokerError) {
    self.stored = stored
    self.generation = generation
    self.parameters = parameters
    options = request.options
    isTraced = request.isTraced
    requested = request.demand
    claims = request.claims
    maySetBound = request.maySetBoundParameters
    instance = try PipelineInstance(
      pipeline, named: stored?.name, parameters: parameters, claims: claims,
      maySetBound: maySetBound)
  }

  /// A definition that is not stored has one subscriber, and so nothing to share.
  var way: Way {
    if let stored, instance.pipeline.sharing != nil { return .shared(stored) }
    if let stateless = instance.pipeline.stateless, !isTraced { return .stateless(stateless) }
    return .ownRun
  }

  var hasLog: Bool { if case .ownRun = way { false } else { true } }
  var isShared: Bool { if case .shared = way { true } else { false } }

  /// Reads the same parameters by a new definition.
  mutating func redefine(as pipeline: Pipeline, generation: Int) throws(BrokerError) {
    self.generation = generation
    instance = try PipelineInstance(
      pipeline, named: stored?.name, parameters: parameters, claims: claims,
      maySetBound: maySetBound)
  }
}
