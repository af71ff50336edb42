import Core
import Signals
import Streams

/// A pipeline of `/events` that was deleted while its subscriber was away.
final class DeletedFeed: Feed {
  let position: EventID
  private let name: Name

  init(_ name: Name, at position: PipelinePosition) {
    self.name = name
    self.position = .pipeline(position)
  }

  var lag: Int? { nil }

  func next(demand: Int) -> FeedEvent? {
    .signal(.completion(.failure(.pipelineDeleted)), StreamName(pipeline: name))
  }

  func takeUntoldGap() -> FeedEvent? { nil }
  func trimWithoutDemand() {}
  func close() {}
}
