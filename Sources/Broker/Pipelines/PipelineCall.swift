import Operators

/// A subscriber's request for a pipeline, with its parameters checked.
struct PipelineCall {
  /// `nil` for a definition that is run without being stored.
  let stored: StoredPipeline?
  let parameters: Parameters
  let instance: PipelineInstance

  init(_ pipeline: Pipeline, stored: StoredPipeline?, parameters: Parameters) throws(BrokerError) {
    self.stored = stored
    self.parameters = parameters
    instance = try PipelineInstance(pipeline, named: stored?.name, parameters: parameters)
  }
}
