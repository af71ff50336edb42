import Core
import Signals

/// A value that a group has read, and has yet to settle.
final class PendingValue: HeapElement {
  enum State {
    case waitingForKey
    /// It goes to the next worker that has room.
    case ready
    case out(with: Worker)
    /// It waits out its backoff.
    case delayed
    /// Its last attempt has failed, and it waits to be read back and set aside.
    case dying
    case settled
  }

  let id: DeliveryID
  /// The sequences that settling it settles. Its own is the last.
  let sequences: Range<UInt64>
  let stream: StreamName
  let time: Timestamp
  /// The log that has it, and the place before it. It is `nil` for a dead value that is being retried.
  let place: (log: Name, position: Position)?
  /// A hash of its key. Two keys with one hash would only take turns needlessly.
  var key: Int?
  var attempt = 0
  var heapIndex: Int?
  fileprivate(set) var state = State.ready
  /// `nil` while only the log has it.
  fileprivate(set) var bytes: [UInt8]?

  init(
    id: DeliveryID, sequences: Range<UInt64>, stream: StreamName, time: Timestamp,
    place: (Name, Position)?, bytes: [UInt8]
  ) {
    self.id = id
    self.sequences = sequences
    self.stream = stream
    self.time = time
    self.place = place
    self.bytes = bytes
  }

  var sequence: UInt64 { sequences.upperBound - 1 }
  fileprivate var position: Position? { place?.position }
  var isOut: Bool { if case .out = state { true } else { false } }
  var isSettled: Bool { if case .settled = state { true } else { false } }

  /// `nil` unless it has its bytes.
  var delivery: Delivery? {
    bytes.map { Delivery(id: id, attempt: attempt, stream: stream, time: time, value: $0) }
  }
}

/// A group's unsettled values: which goes next, which wait for their keys, and whose time is up.
///
/// It does no I/O and reads no clock. It keeps the bytes of only so many values, since the logs have
/// them all.
final class PendingValues {
  private static let maxCachedBytes = 2 << 20
  /// About what a value takes besides its bytes.
  private static let overhead = 256

  /// Called when a value is no longer out with a worker.
  var onReturn: (Worker) -> Void = { _ in }
  /// How many have been delivered at least once.
  private(set) var deliveredCount = 0
  private var bySequence: [UInt64: PendingValue] = [:]
  /// By sequence, so that a value which is due again goes before newer ones.
  private var ready = Heap<UInt64, PendingValue>()
  /// Those that are out or delayed, by when that ends.
  private var deadlines = Heap<Instant, PendingValue>()
  /// For each key that is taken, the values that wait for it, by sequence.
  private var keyQueues: [Int: Heap<UInt64, PendingValue>] = [:]
  private var cachedBytes = 0

  var count: Int { bySequence.count }
  var all: some Collection<PendingValue> { bySequence.values }
  var footprint: Int { count * Self.overhead + cachedBytes }
  var hasRoomForBytes: Bool { cachedBytes < Self.maxCachedBytes }
  var next: PendingValue? { ready.first?.element }
  var nextDeadline: Instant? { deadlines.first?.key }

  /// By incarnation, the offset of the oldest value that each log has to keep.
  var oldestOffsets: [UInt64: Int] {
    var oldest: [UInt64: Int] = [:]
    var last: Position?
    for value in all {
      // Most groups read one log, so this skips nearly all lookups.
      guard let position = value.position,
        position.incarnation != last?.incarnation || position.offset < last?.offset ?? 0
      else { continue }
      last = position
      oldest[position.incarnation] = min(position.offset, oldest[position.incarnation] ?? .max)
    }
    return oldest
  }

  subscript(sequence: UInt64) -> PendingValue? { bySequence[sequence] }

  func add(_ value: PendingValue) {
    bySequence[value.sequence] = value
    cachedBytes += value.bytes?.count ?? 0
    if let key = value.key, keyQueues[key] != nil {
      value.state = .waitingForKey
      keyQueues[key]?.set(value, key: value.sequence)
      dropBytesIfOverLimit(of: value)
    } else {
      if let key = value.key { keyQueues[key] = Heap() }
      makeReady(value)
    }
  }

  func restoreBytes(_ bytes: [UInt8], of value: PendingValue) {
    guard value.bytes == nil, !value.isSettled else { return }
    value.bytes = bytes
    cachedBytes += bytes.count
  }

  /// Begins the next attempt. The value must have its bytes.
  func deliver(_ value: PendingValue, to worker: Worker, until deadline: Instant) -> Delivery? {
    if value.attempt == 0 { deliveredCount += 1 }
    value.attempt += 1
    enter(.out(with: worker), value)
    deadlines.set(value, key: deadline)
    defer { dropBytesIfOverLimit(of: value) }
    return value.delivery
  }

  /// The value must be out.
  func extend(_ value: PendingValue, until deadline: Instant) {
    deadlines.set(value, key: deadline)
  }

  func delay(_ value: PendingValue, until deadline: Instant) {
    enter(.delayed, value)
    deadlines.set(value, key: deadline)
  }

  func makeReady(_ value: PendingValue) {
    enter(.ready, value)
    ready.set(value, key: value.sequence)
  }

  /// The value must be in a log, from which it is read back when there is room for it.
  func markDying(_ value: PendingValue) {
    enter(.dying, value)
    cachedBytes -= value.bytes.take()?.count ?? 0
  }

  /// The first value whose time out, or whose delay, is over.
  func firstDue(at now: Instant) -> PendingValue? {
    deadlines.first.flatMap { $0.key <= now ? $0.element : nil }
  }

  /// Takes a value out for good. If that leaves a key taken, it returns the key, for `release`.
  func remove(_ value: PendingValue) -> Int? {
    let hasKey = if case .waitingForKey = value.state { false } else { true }
    enter(.settled, value)
    bySequence[value.sequence] = nil
    cachedBytes -= value.bytes.take()?.count ?? 0
    if value.attempt > 0 { deliveredCount -= 1 }
    return hasKey ? value.key : nil
  }

  /// Passes a key on to the next value that waits for it.
  func release(key: Int) {
    if let next = keyQueues[key]?.first?.element { makeReady(next) } else { keyQueues[key] = nil }
  }

  private func enter(_ state: PendingValue.State, _ value: PendingValue) {
    let former = value.state
    value.state = state
    switch former {
    case .ready: ready.remove(value)
    case .delayed: deadlines.remove(value)
    case .out(let worker):
      deadlines.remove(value)
      onReturn(worker)
    case .waitingForKey: if let key = value.key { keyQueues[key]?.remove(value) }
    case .dying, .settled: break
    }
  }

  private func dropBytesIfOverLimit(of value: PendingValue) {
    if !hasRoomForBytes, value.place != nil { cachedBytes -= value.bytes.take()?.count ?? 0 }
  }
}
