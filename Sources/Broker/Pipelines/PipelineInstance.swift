import Core
import Operators

/// One definition of a pipeline with one set of arguments.
struct PipelineInstance: Hashable {
  /// `nil` for a definition that is run without being stored.
  let name: Name?
  let pipeline: Pipeline
  let arguments: Arguments
  let tag: PipelinePosition.Tag

  init(_ pipeline: Pipeline, named name: Name?, parameters: Parameters) throws(BrokerError) {
    self.name = name
    self.pipeline = pipeline
    tag = PipelinePosition.Tag(name: name, fingerprint: pipeline.fingerprint)
    do {
      arguments = try pipeline.arguments(from: parameters)
    } catch {
      throw .invalidParameter(error.message)
    }
  }

  static func == (lhs: Self, rhs: Self) -> Bool {
    lhs.pipeline === rhs.pipeline && lhs.arguments == rhs.arguments
  }

  func hash(into hasher: inout Hasher) {
    hasher.combine(ObjectIdentifier(pipeline))
    hasher.combine(arguments)
  }
}
