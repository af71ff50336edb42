import Core
import JSON
import Log
import Operators
import Signals
import Streams
import Subjects

/// A run's reader of a shared pipeline. When that is redefined, it resets and reads the new log.
final class FollowingReader: Reader {
  private var reader: any Reader
  private let join: (ReadOptions, Bookmark?) throws(StreamError) -> any Reader

  init(
    of name: Name, parameters: JSON.Object, options: ReadOptions, after bookmark: Bookmark?,
    for durableReader: DurableReader?, context: LoopContext,
    wake: @escaping () -> Void
  ) throws(StreamError) {
    join = { options, bookmark throws(StreamError) in
      // It goes round again only if the pipeline is redefined between the look and the join.
      while let stored = context.registry[name], let pipeline = stored.pipeline,
        pipeline.sharing != nil
      {
        do {
          // The run has added the values of its own bound parameters.
          let instance = PipelineInstance(
            pipeline, named: name,
            arguments: try pipeline.arguments(values: parameters, maySetBound: true))
          if let reader = try RunSupervisor(context: context).join(
            instance, of: stored, options: options, after: bookmark, for: durableReader, wake: wake)
          {
            return reader
          }
        } catch {
          throw (error as? ParameterError).map {
            StreamError(code: "expression", message: $0.message)
          } ?? .noRoomForRun
        }
      }
      throw .pipelineDeleted
    }
    reader = try join(options, bookmark)
  }

  var bookmark: Bookmark { reader.bookmark }
  var isLoading: Bool { reader.isLoading }
  var lag: Int { reader.lag }
  var isState: Bool { false }
  var hasSubjects: Bool { reader.hasSubjects }

  func next(demand: Int) -> Reading? {
    let reading = reader.next(demand: demand)
    guard case .end(.deleted, let subject, let sequence) = reading else { return reading }
    reader.close()
    do {
      var options = ReadOptions(from: .start)
      options.readsAhead = true
      reader = try join(options, nil)
      return .signal(.reset(.redefined), from: nil)
    } catch {
      return .end(.failed(error: error.json.encoded), subject: subject, sequence: sequence)
    }
  }

  func takeUntoldGap() -> Reading? { reader.takeUntoldGap() }
  func trimWithoutDemand() { reader.trimWithoutDemand() }
  func close() { reader.close() }
}
