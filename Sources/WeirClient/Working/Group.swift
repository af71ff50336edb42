import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

extension Weir {
  /// A group, which shares the values of a subject or a pipeline among its workers.
  public struct Group<Value>: Sendable {
    /// The group's name.
    public let name: String
    let weir: Weir
  }
}

extension Weir.Group where Value: Decodable & Sendable {
  /// Works on the group's values until the task is cancelled.
  ///
  /// A value is acknowledged when `handler` returns. If that throws, or the value cannot be decoded,
  /// it is given back with the error as the reason, and the group tries it again later. Its time is
  /// extended for as long as `handler` runs. After a crash a value may be worked on twice.
  ///
  /// - Parameters:
  ///   - concurrency: How many calls of `handler` may run at once. It is at least 1.
  ///   - handler: Does the work for one value.
  /// - Throws: `CancellationError` once the calls in progress have ended, or
  ///   ``WeirError/refused(_:)``, as when the group does not exist.
  public func work(
    concurrency: Int = 1, _ handler: @escaping @Sendable (Value, Weir.Delivery) async throws -> Void
  ) async throws {
    try await withThrowingTaskGroup(of: Void.self) { workers in
      for _ in 0..<max(concurrency, 1) {
        workers.addTask {
          while true { try await workOnNextValue(handler) }
        }
      }
      // A worker ends only by throwing, which cancels the others.
      try await workers.next()
    }
  }

  /// Works on the group's values, with a handler that needs only the value.
  public func work(
    concurrency: Int = 1, _ handler: @escaping @Sendable (Value) async throws -> Void
  )
    async throws
  {
    try await work(concurrency: concurrency) { value, _ in try await handler(value) }
  }

  private func workOnNextValue(_ handler: (Value, Weir.Delivery) async throws -> Void) async throws
  {
    var take = try Request(.post, "groups", name, "take")
    take.query["wait"] = "20s"
    let reply = try await weir.send(take)
    guard let item = try weir.decoder.decode(Taken<Value>.self, from: reply.body).items.first else {
      return
    }
    let ackWithin = reply.head.value(forHTTPHeaderField: "Weir-Ack-Within").flatMap { Int($0) }
    var outcome: Request
    do {
      async let _ = keepExtending(item.delivery, every: .milliseconds(ackWithin ?? 30_000) / 3)
      try await handler(item.value.get(), item.delivery)
      outcome = try request("ack", for: item.delivery)
    } catch {
      outcome = try request("nack", for: item.delivery)
      outcome.query["reason"] = String("\(error)".unicodeScalars.prefix(500))
      // The worker is stopping, which is no reason to keep the value from the others.
      if Task.isCancelled { outcome.query["delay"] = "0s" }
    }
    try await report(outcome)
  }

  /// It ends by throwing, when it is cancelled.
  private func keepExtending(_ delivery: Weir.Delivery, every interval: Duration) async throws {
    while true {
      try await Task.sleep(for: interval)
      _ = try await weir.send(request("extend", for: delivery))
    }
  }

  private func report(_ outcome: Request) async throws {
    do {
      _ = try await weir.send(outcome)
    } catch is CancellationError {
      // Work that is done should not be done again, so there is one more try, in a task of its own.
      _ = await Task { [weir] in try await weir.sendOnce(outcome) }.result
      throw CancellationError()
    }
  }

  private func request(_ action: String, for delivery: Weir.Delivery) throws -> Request {
    var request = try Request(.post, "groups", name, action)
    // With this, `nack` and `extend` leave the value alone if it has gone to another worker.
    request.query["attempt"] = String(delivery.attempt)
    request.body = try JSONEncoder().encode(delivery.id)
    return request
  }
}
