import Broker
import Core
package import Journal
import Log
import Signals

// These only pass between nodes, and are never stored.

extension GroupRequest: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0:
        try .take(
          Take(
            worker: unpacker.take(), limit: unpacker.take(), wait: unpacker.take(),
            prefetch: unpacker.take()))
      case 1: try .leave(worker: unpacker.take())
      case 2: try .ack(unpacker.take())
      case 3:
        try .nack(
          unpacker.take(), attempt: unpacker.take(), delay: unpacker.take(), reason: unpacker.take()
        )
      case 4: try .extend(unpacker.take(), attempt: unpacker.take())
      case 5: try .retry(unpacker.take())
      case 6: try .drop(unpacker.take())
      case 7: try .listDead(after: unpacker.take(), limit: min(max(1, unpacker.take()), 1000))
      case 8: try .seek(Unpacker.require(ReadOptions.Start(unpacker.take(String.self))))
      case 9: .describe
      default: throw Unpacker.Damage()
      }
  }

  package func pack(into packer: inout Packer) {
    switch self {
    case .take(let take): packer.put(0, take.worker, take.limit, take.wait, take.prefetch)
    case .leave(let worker): packer.put(1, worker)
    case .ack(let ids): packer.put(2, ids)
    case .nack(let ids, let attempt, let delay, let reason):
      packer.put(3, ids, attempt, delay, reason)
    case .extend(let ids, let attempt): packer.put(4, ids, attempt)
    case .retry(let ids): packer.put(5, ids)
    case .drop(let ids): packer.put(6, ids)
    case .listDead(let after, let limit): packer.put(7, after, limit)
    case .seek(let start): packer.put(8, start.description)
    case .describe: packer.put(9)
    }
  }
}

extension GroupReply: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: try .deliveries(unpacker.take(), hasMore: unpacker.take())
      case 1: try .completion(unpacker.take(StreamError?.self).map(Completion.failure) ?? .finished)
      case 2: try .count(unpacker.take())
      case 3: try .status(unpacker.take())
      case 4: .refusal(.unknownGroup)
      case 5: .refusal(.foreignID)
      case 6: .refusal(.pushes)
      case 7: try .refusal(.unavailable(StoreError(unpacker.take(String.self))))
      default: throw Unpacker.Damage()
      }
  }

  package func pack(into packer: inout Packer) {
    switch self {
    case .deliveries(let deliveries, let hasMore): packer.put(0, deliveries, hasMore)
    case .completion(.finished): packer.put(1, StreamError?.none)
    case .completion(.failure(let error)): packer.put(1, StreamError?.some(error))
    case .count(let count): packer.put(2, count)
    case .status(let status): packer.put(3, status)
    case .refusal(.unknownGroup): packer.put(4)
    case .refusal(.foreignID): packer.put(5)
    case .refusal(.pushes): packer.put(6)
    case .refusal(.unavailable(let error)): packer.put(7, error.message)
    }
  }
}

extension DeliveryID: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(high: unpacker.take(), low: unpacker.take())
  }
  package func pack(into packer: inout Packer) { packer.put(high, low) }
}

extension Delivery: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(
      id: unpacker.take(), attempt: max(0, unpacker.take()),
      stream: StreamName(subject: unpacker.take(), pipeline: unpacker.take()),
      time: unpacker.take(),
      value: Array(unpacker.blob()), error: unpacker.take())
  }

  package func pack(into packer: inout Packer) {
    packer.put(id, attempt, stream.subject, stream.pipeline, time, Blob(value), error)
  }
}

extension GroupStatus: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self.init()
    waiting = try unpacker.take()
    pending = try unpacker.take()
    acked = try unpacker.take()
    dead = try unpacker.take()
    workers = try unpacker.take()
    someWorkers = try (0..<unpacker.count()).map { _ in
      try Worker(id: unpacker.take(), out: unpacker.take(), prefetch: unpacker.take())
    }
    lastFailure = try unpacker.take()
  }

  package func pack(into packer: inout Packer) {
    packer.put(waiting, pending, acked, dead, workers, someWorkers.count)
    for worker in someWorkers { packer.put(worker.id, worker.out, worker.prefetch) }
    packer.put(lastFailure)
  }
}

extension GroupStatus.Failure: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(attempt: unpacker.take(), error: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(attempt, error) }
}
