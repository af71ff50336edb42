import Core
import JSON
import Operators
import Subjects

/// One definition of a pipeline with one set of arguments.
struct PipelineInstance: Hashable, Sendable {
  /// `nil` for a definition that is run without being stored.
  let name: Name?
  let pipeline: Pipeline
  let arguments: Arguments
  let tag: PipelinePosition.Tag

  init(_ pipeline: Pipeline, named name: Name?, arguments: Arguments? = nil) {
    self.name = name
    self.pipeline = pipeline
    self.arguments = arguments ?? pipeline.defaultArguments
    tag = PipelinePosition.Tag(name: name, fingerprint: pipeline.fingerprint)
  }

  init(
    _ pipeline: Pipeline, named name: Name?, parameters: Parameters, claims: JSON.Object,
    maySetBound: Bool
  )
    throws(BrokerError)
  {
    guard !pipeline.isOperator else { throw .isOperator }
    if let claim = pipeline.requiredClaims.firstMissing(from: claims) { throw .missingClaim(claim) }
    do {
      let arguments = try pipeline.arguments(
        from: parameters, claims: claims, maySetBound: maySetBound)
      self.init(
        pipeline, named: name,
        arguments: pipeline.sharing == nil ? arguments.with(claims: claims) : arguments)
    } catch {
      throw error.missingClaim.map(BrokerError.missingClaim) ?? .invalidParameter(error.message)
    }
  }

  /// Which of its pipeline's logs it reads. A standing pipeline has one, whatever its defaults become.
  var logKey: Arguments? { pipeline.isStanding ? nil : arguments }

  func id(at bookmark: Bookmark, _ partial: PipelinePosition.Partial? = nil) -> EventID {
    .pipeline(PipelinePosition(tag: tag, place: .log(bookmark, partial)))
  }

  static func == (lhs: Self, rhs: Self) -> Bool {
    lhs.pipeline === rhs.pipeline && lhs.arguments == rhs.arguments
  }

  func hash(into hasher: inout Hasher) {
    hasher.combine(ObjectIdentifier(pipeline))
    hasher.combine(arguments)
  }
}
