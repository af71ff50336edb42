import Core
import JSON
import Signals
import Streams

/// Who is present at a subject, and then who joins and leaves.
///
/// There is no log of these to resume in, so a subscriber that comes back is reset and told all again.
final class PresenceFeed: Feed {
  private static let eventsPerBatch = 32

  private let cursor: PresenceCursor
  private let tag: PipelinePosition.Tag
  private let loop: Loop
  private var mustReset: Bool
  private var valueCount = 0

  init(of subject: Name, isResumed: Bool, in context: LoopContext, wake: @escaping () -> Void) {
    cursor = PresenceCursor(of: subject, in: context, wake: wake)
    tag = PipelinePosition.Tag(name: subject, fingerprint: 0)
    loop = context.loop
    mustReset = isResumed
  }

  /// Its ids are those of a cold run, which cannot be resumed either.
  var position: EventID { .pipeline(PipelinePosition(tag: tag, place: .run(values: valueCount))) }

  var lag: Int? { nil }

  func next(demand: Int) -> FeedEvent? {
    guard !mustReset else {
      mustReset = false
      return .signal(.reset(.restarted))
    }
    let events: [PresenceEvent]
    do { events = try cursor.next(limit: min(demand, Self.eventsPerBatch)) } catch {
      return .signal(.completion(.failure(error)))
    }
    let values = events.map { event in
      valueCount += 1
      return Batch.Value(bytes: event.json.encoded, id: position, time: loop.date)
    }
    return values.isEmpty ? nil : .values(Batch(values, from: StreamName()))
  }

  func trimWithoutDemand() {}
  func takeUntoldGap() -> FeedEvent? { nil }
  func close() { cursor.cancel() }
}
