import Core
import Signals

/// What a subscription pulls: a subject, a pipeline, or many of both.
protocol Feed: AnyObject {
  /// The next event, with at most `demand` values. After `nil` the feed wakes its owner when there
  /// may be more, and after a completion it is not asked again.
  func next(demand: Int) -> FeedEvent?

  /// Is called in place of `next` while the sink is not writable. The feed drops whatever it would
  /// drop if the subscriber had no demand.
  func trimWithoutDemand()

  /// A gap that is waiting for demand, for a stream that is about to be ended from outside.
  func takeUntoldGap() -> FeedEvent?

  /// Has the next call of `next` do its work at once, even if it would have had to wait for its turn.
  func expedite()

  /// Notes that the subscriber has added to its demand, for operators that report that.
  func didRequest(_ more: Demand)

  /// The place after all that `next` has returned.
  var position: EventID { get }

  /// How many values wait for it in logs, or `nil` if it reads none itself.
  var lag: Int? { get }

  /// For a feed of patterns, the subjects among them that are named outright.
  var namedSubjects: [Name] { get }

  /// Releases every cursor and timer. Must be called, and may be called again.
  func close()
}

extension Feed {
  var namedSubjects: [Name] { [] }
  func expedite() {}
  func didRequest(_ more: Demand) {}
}

enum FeedEvent {
  case values(Batch)
  case signal(Signal, StreamName = StreamName())
  /// One of many streams has completed, and the others go on.
  case streamEnd(Completion, StreamName)
  /// The feed has had its share of the loop. Ask again after the others.
  case yield
}
