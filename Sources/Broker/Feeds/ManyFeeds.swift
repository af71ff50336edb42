import Core
import Signals
import Subjects

/// The streams of `/events` on one connection. They take turns, and each ends by itself.
final class ManyFeeds: Feed {
  private final class Lane {
    var feed: (any Feed)?
    /// Its part of the event id.
    var position: EventID?
    /// Set while it has nothing to tell: to whether it had demand when it was last asked.
    var idleWithDemand: Bool?
  }

  private var lanes: [Lane] = []
  private var turn = 0
  private let wake: () -> Void

  init(wake: @escaping () -> Void) { self.wake = wake }

  /// Adds the feed that `open` makes with the wake-up that it is given.
  func add(_ open: (@escaping () -> Void) throws(BrokerError) -> any Feed) throws(BrokerError) {
    let lane = Lane()
    lane.feed = try open { [wake] in
      lane.idleWithDemand = nil
      wake()
    }
    lane.position = lane.feed?.position
    lanes.append(lane)
  }

  /// Keeps a pipeline that ended on an earlier connection in the id, so that it never runs again.
  func add(ended position: PipelinePosition) {
    let lane = Lane()
    lane.position = .pipeline(position)
    lanes.append(lane)
  }

  var position: EventID {
    let parts = lanes.compactMap(\.position)
    return .many(subjects: parts.first?.bookmark, pipelines: parts.flatMap(\.pipelines))
  }

  var namedSubjects: [Name] { lanes.flatMap { $0.feed?.namedSubjects ?? [] } }

  func didRequest(_ more: Demand) { for lane in lanes { lane.feed?.didRequest(more) } }

  var lag: Int? { lanes.compactMap(\.feed?.lag).reduce(nil) { $1.saturatingAdding($0 ?? 0) } }

  func next(demand: Int) -> FeedEvent? {
    for _ in lanes.indices {
      let lane = lanes[turn]
      turn = (turn + 1) % lanes.count
      guard let feed = lane.feed, lane.idleWithDemand != (demand > 0) else { continue }
      // Set first, since the feed may wake itself while it is being asked.
      lane.idleWithDemand = demand > 0
      guard let event = feed.next(demand: min(demand, 1)) else { continue }
      lane.idleWithDemand = nil
      lane.position = feed.position
      return relabel(event, from: lane)
    }
    return nil
  }

  func expedite() {
    for lane in lanes {
      lane.idleWithDemand = nil
      lane.feed?.expedite()
    }
  }

  func trimWithoutDemand() {
    for lane in lanes {
      lane.idleWithDemand = nil
      lane.feed?.trimWithoutDemand()
    }
  }

  func takeUntoldGap() -> FeedEvent? {
    for lane in lanes {
      if let gap = lane.feed?.takeUntoldGap() { return gap }
    }
    return nil
  }

  func close() {
    for lane in lanes { lane.feed.take()?.close() }
  }

  private func relabel(_ event: FeedEvent, from lane: Lane) -> FeedEvent {
    switch event {
    case .values(let batch):
      let values = batch.values.map { Batch.Value(bytes: $0.bytes, id: position, time: $0.time) }
      return .values(Batch(values, from: batch.stream))
    // A completion that is of no one stream is that of the connection.
    case .signal(.completion(let completion), let stream) where stream != StreamName():
      lane.feed.take()?.close()
      if let tag = lane.position?.pipelines.first?.tag {
        lane.position = .pipeline(PipelinePosition(tag: tag, place: .ended))
      }
      return .streamEnd(completion, stream)
    case .signal, .streamEnd, .yield:
      return event
    }
  }
}
