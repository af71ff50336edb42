import Core

/// A pipeline that a definition names.
struct PipelineLink: Sendable {
  let name: Name
  let pipeline: Pipeline
  /// A cold pipeline runs as part of the definition. This is added to its sites there.
  let firstStageID: Int
}
