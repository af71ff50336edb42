import Core

/// A pipeline that a definition names.
struct PipelineLink: Sendable {
  let name: Name
  let pipeline: Pipeline
  /// A cold pipeline runs inline. This is added to its stages' ids to make them unique in the run.
  let firstStageID: Int
}
