import Operators
import Signals
import Streams

/// The projections in use on one loop.
final class ProjectionPool {
  private var shared: [PipelineInstance: Projection] = [:]

  /// A projection, to be given back with `release`. It is shared only if no subscriber could tell.
  func acquire(
    _ stateless: StatelessPipeline, as instance: PipelineInstance, in environment: RunEnvironment
  ) throws(StreamError) -> Projection {
    if let projection = shared[instance] {
      projection.users += 1
      return projection
    }
    let transform = try stateless.instantiate(instance.arguments, in: environment)
    let projection = Projection(
      transform, of: instance, isDeterministic: stateless.isDeterministic, in: environment.context)
    if stateless.isDeterministic { shared[instance] = projection }
    return projection
  }

  func release(_ projection: Projection) {
    projection.users -= 1
    if projection.users == 0 { shared[projection.instance] = nil }
  }
}
