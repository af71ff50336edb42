import Core
import JSON
import Reactor

/// One of the jobs of `weir work`. It takes a value, runs the command, reports the result, and repeats.
struct Worker {
  private let pool: WorkerPool
  private let connection: Connection
  private let backoff: Backoff

  init(in pool: WorkerPool) throws {
    self.pool = pool
    connection = try Connection(to: pool.server)
    backoff = Backoff(on: connection, timeout: nil)
  }

  func run() throws {
    while pool.reserveRun() {
      guard let delivery = try nextDelivery() else { return }
      try work(on: delivery)
    }
  }

  /// Waits for a value. Returns `nil` if the pool stops first.
  private func nextDelivery() throws -> Delivery? {
    let take = Request(path: "/groups/\(pool.group)/take", query: [("wait", "20s")])
    let shouldStop = { pool.isStopping }
    do {
      while !shouldStop() {
        let reply = try backoff.retrying(until: shouldStop) {
          try connection.send(take, until: shouldStop)
        }
        if let delivery = try Delivery(in: reply), pool.claim(delivery) { return delivery }
      }
    } catch is Stopped {}
    return nil
  }

  private func work(on delivery: Delivery) throws {
    let child: ChildProcess
    do {
      child = try ChildProcess(
        pool.command, input: delivery.value + [UInt8(ascii: "\n")],
        variables: [
          "WEIR_DELIVERY_ID": delivery.id, "WEIR_DELIVERY_ATTEMPT": String(delivery.attempt),
          "WEIR_DELIVERY_SOURCE": delivery.source,
        ])
    } catch {
      // The fault is this machine's, so another worker may have the value at once.
      try giveBack(delivery, query: [("delay", "0s"), ("reason", "\(error)")])
      throw error
    }
    let ending = try wait(for: child, extending: delivery)
    guard ending != .exit(status: 0) else { return try acknowledge(delivery) }
    Console.complain("attempt \(delivery.attempt) at \(delivery.id) ended with \(ending)")
    try giveBack(delivery, query: [("reason", ending.description)])
  }

  private func wait(for child: ChildProcess, extending delivery: Delivery) throws
    -> ChildProcess.Ending
  {
    let clock = SystemClock()
    let interval = Interval(nanoseconds: delivery.ackWithin.nanoseconds / 3)
    var timeout = interval
    while true {
      if let ending = try child.wait(timeout: timeout) { return ending }
      // A failure does not stop the command. At worst its value is delivered again.
      let deadline = clock.now + interval
      let reply = try? connection.send(request("extend", of: delivery)) { clock.now > deadline }
      timeout = reply == nil ? min(interval, .seconds(1)) : interval
    }
  }

  private func acknowledge(_ delivery: Delivery) throws {
    try report(request("ack", of: delivery))
    pool.release(delivery)
  }

  private func giveBack(_ delivery: Delivery, query: [(key: String, value: String)]) throws {
    var nack = request("nack", of: delivery)
    nack.query += query
    // The next attempt may reach another worker before this request is answered.
    pool.release(delivery)
    try report(nack)
  }

  /// It goes on trying even while the pool stops, since otherwise the work would be done again.
  private func report(_ result: Request) throws {
    _ = try backoff.retrying { try connection.send(result) }
  }

  private func request(_ action: String, of delivery: Delivery) -> Request {
    // With the attempt, `nack` and `extend` leave the value alone if it has gone to another process.
    Request(
      path: "/groups/\(pool.group)/\(action)",
      query: [("attempt", String(pool.latestAttempt(at: delivery)))],
      body: JSON.string(delivery.id).encoded)
  }
}
