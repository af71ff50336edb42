package import Core
package import Log
package import Signals
import Synchronization

/// What a client can ask of a group. It is a message, since the group may be on another loop or node.
package enum GroupRequest: Sendable {
  /// A request for values.
  package struct Take: Sendable {
    /// It starts at random, so that no two nodes give out the same numbers.
    private static let lastWorker = Atomic(UInt64.random(in: 1..<1 << 63))

    package static func newWorker() -> UInt64 { lastWorker.add(1, ordering: .relaxed).newValue }

    /// Chosen by whoever asks. A worker has one take at a time.
    package let worker: UInt64
    /// With 0 it waits only for the group's completion.
    package var limit: Int
    package var wait: Interval
    /// For a stream, the most values that may be out with it, over all of its takes.
    package var prefetch: Int?

    package init(
      worker: UInt64 = Self.newWorker(), limit: Int, wait: Interval, prefetch: Int? = nil
    ) {
      self.worker = worker
      self.limit = limit
      self.wait = wait
      self.prefetch = prefetch
    }
  }

  case take(Take)
  /// The worker has gone. What is out with it stays so until its time is up.
  case leave(worker: UInt64)
  case ack([DeliveryID])
  /// With `attempt`, this and `extend` skip values that are on another one.
  case nack([DeliveryID], attempt: Int?, delay: Interval?, reason: String?)
  case extend([DeliveryID], attempt: Int?)
  /// `nil` stands for all dead values, here and in `drop`.
  case retry([DeliveryID]?)
  case drop([DeliveryID]?)
  case listDead(after: DeliveryID?, limit: Int)
  case seek(ReadOptions.Start)
  case describe
}

/// A group's answer to a `GroupRequest`.
package enum GroupReply: Sendable {
  package enum Refusal: Error, Sendable {
    case unknownGroup
    /// One of the ids is not of this group. Nothing was changed.
    case foreignID
    /// Weir is the group's only worker.
    case pushes
    /// The outcome is unknown.
    case unavailable(StoreError)
  }

  case deliveries([Delivery], hasMore: Bool = false)
  /// The source has completed, and every value is settled. Only a stream is told this.
  case completion(Completion)
  case count(Int)
  case status(GroupStatus)
  case refusal(Refusal)
}

/// How a group is doing.
package struct GroupStatus: Sendable {
  /// A stream, or a take that is waiting.
  package struct Worker: Sendable {
    package let id: UInt64
    /// How many values are out with it.
    package let out: Int
    package let prefetch: Int?

    package init(id: UInt64, out: Int, prefetch: Int?) {
      self.id = id
      self.out = out
      self.prefetch = prefetch
    }
  }

  /// A delivery that was given back, lapsed, or could not be pushed.
  package struct Failure: Sendable {
    package let attempt: Int
    package let error: StreamError

    package init(attempt: Int, error: StreamError) {
      self.attempt = attempt
      self.error = error
    }
  }

  /// Values that have never been delivered.
  package var waiting = 0
  /// Values that have been delivered, and are not settled.
  package var pending = 0
  package var acked = 0
  package var dead = 0
  package var workers = 0
  /// The first few of those.
  package var someWorkers: [Worker] = []
  /// The latest, unless its value has been settled since.
  package var lastFailure: Failure?

  package init() {}
}
