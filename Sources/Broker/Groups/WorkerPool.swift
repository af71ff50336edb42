import Core
import Log
import Signals

/// A stream, or one take, as its group knows it.
final class Worker: HeapElement {
  fileprivate struct OpenTake {
    let limit: Int
    let reply: (GroupReply) -> Void
    var deliveries: [Delivery] = []
    var bytes = 0
  }

  let id: UInt64
  var heapIndex: Int?
  /// `nil` unless it is a stream.
  fileprivate var prefetch: Int?
  fileprivate var out = 0
  /// The worker with the lowest goes next.
  fileprivate var turn = 0
  fileprivate var take: OpenTake?
  fileprivate var timer: Timer?

  init(id: UInt64) { self.id = id }
}

/// A group's workers and their takes. Those that have room take turns.
final class WorkerPool {
  /// A take ends with the value that brings it over this.
  private static let maxBytesPerTake = 512 << 10
  /// A stream takes again as soon as it can. One on a node that has died never says that it has left.
  private static let absenceTimeout = Interval.seconds(10)
  /// How long a take whose wait is over may go on waiting for values that are being read back.
  private static let loadTimeout = Interval.seconds(5)
  private static let workersListed = 100

  private let loop: Loop
  private let wake: () -> Void
  private var workers: [UInt64: Worker] = [:]
  /// Those that have a take, and room for another value.
  private var withRoom = Heap<Int, Worker>()
  /// Those whose takes have values, and those whose waits are over.
  private var withDeliveries: [Worker] = []
  private var withWaitOver: [Worker] = []
  private var lastTurn = 0

  init(on loop: Loop, wake: @escaping () -> Void) {
    self.loop = loop
    self.wake = wake
  }

  var count: Int { workers.count }
  var hasStreams: Bool { workers.values.contains { $0.prefetch != nil } }
  var next: Worker? { withRoom.first?.element }

  var listed: [GroupStatus.Worker] {
    workers.values.prefix(Self.workersListed).map {
      GroupStatus.Worker(id: $0.id, out: $0.out, prefetch: $0.prefetch)
    }
    .sorted { $0.id < $1.id }
  }

  func add(_ take: GroupRequest.Take, reply: @escaping (GroupReply) -> Void) {
    let worker = workers[take.worker] ?? Worker(id: take.worker)
    if workers.updateValue(worker, forKey: worker.id) == nil { moveToBack(worker) }
    let replaced = worker.take
    worker.prefetch = take.prefetch
    worker.take = Worker.OpenTake(limit: take.limit, reply: reply)
    updateRoom(of: worker)
    if take.wait > .zero {
      after(take.wait, for: worker) { [self] in
        withWaitOver.append(worker)
        wake()
      }
    } else {
      withWaitOver.append(worker)
    }
    replaced?.reply(.deliveries(replaced?.deliveries ?? []))
  }

  func remove(_ id: UInt64) {
    guard let worker = workers.removeValue(forKey: id) else { return }
    answer(worker)
  }

  func give(_ delivery: Delivery, to worker: Worker) {
    if worker.take?.deliveries.isEmpty == true { withDeliveries.append(worker) }
    worker.take?.deliveries.append(delivery)
    worker.take?.bytes += delivery.value.count
    worker.out += 1
    moveToBack(worker)
    updateRoom(of: worker)
  }

  func valueDidReturn(from worker: Worker) {
    worker.out = max(0, worker.out - 1)
    updateRoom(of: worker)
  }

  /// Answers the takes that have values, and those whose wait is over.
  ///
  /// - Parameter mayHaveMore: Whether values are about to be ready, so that no take ends empty yet.
  func answerTakes(mayHaveMore: Bool) {
    guard !withDeliveries.isEmpty || !withWaitOver.isEmpty else { return }
    let over = mayHaveMore ? [] : withWaitOver
    let answered = withDeliveries + over
    withDeliveries = []
    if mayHaveMore {
      for worker in withWaitOver where worker.take != nil && worker.timer?.isSet != true {
        after(Self.loadTimeout, for: worker) { [self] in answer(worker) }
      }
    } else {
      withWaitOver = []
    }
    // A reply may bring the same worker's next take, so all are closed before any is answered.
    for (reply, deliveries) in answered.compactMap(close) { reply(.deliveries(deliveries)) }
  }

  /// Gives every stream, or every worker, the same last reply.
  func dismiss(streamsOnly: Bool, with reply: GroupReply) {
    let dismissed = workers.values.filter { $0.take != nil && (!streamsOnly || $0.prefetch != nil) }
    for worker in dismissed { workers[worker.id] = nil }
    for (answer, deliveries) in dismissed.compactMap(close) {
      answer(deliveries.isEmpty ? reply : .deliveries(deliveries))
    }
  }

  private func answer(_ worker: Worker) {
    if let (reply, deliveries) = close(worker) {
      reply(.deliveries(deliveries))
    } else {
      worker.timer?.cancel()
    }
  }

  private func close(_ worker: Worker) -> ((GroupReply) -> Void, [Delivery])? {
    guard let take = worker.take.take() else { return nil }
    withRoom.remove(worker)
    worker.timer.take()?.cancel()
    if !withWaitOver.isEmpty { withWaitOver.removeAll { $0 === worker } }
    if worker.prefetch == nil {
      workers[worker.id] = nil
    } else if workers[worker.id] === worker {
      forgetWhenAbsent(worker)
    }
    return (take.reply, take.deliveries)
  }

  /// One that has values out stays, so that `prefetch` still holds if it takes again.
  private func forgetWhenAbsent(_ worker: Worker) {
    after(Self.absenceTimeout, for: worker) { [self] in
      if worker.out > 0 { forgetWhenAbsent(worker) } else { remove(worker.id) }
    }
  }

  private func moveToBack(_ worker: Worker) {
    lastTurn += 1
    worker.turn = lastTurn
  }

  private func updateRoom(of worker: Worker) {
    let hasRoom =
      worker.take.map { $0.deliveries.count < $0.limit && $0.bytes < Self.maxBytesPerTake } == true
    if hasRoom, worker.out < worker.prefetch ?? .max {
      withRoom.set(worker, key: worker.turn)
    } else {
      withRoom.remove(worker)
    }
  }

  private func after(_ delay: Interval, for worker: Worker, perform action: @escaping () -> Void) {
    worker.timer?.cancel()
    worker.timer = Timer(on: loop) {
      worker.timer = nil
      action()
    }
    worker.timer?.set(after: delay)
  }
}
