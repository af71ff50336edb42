import Core

/// The memory of one upload: its values until they are committed, and the line that is arriving.
///
/// What comes of one piece of the body is bounded, and is only counted. A long line
/// needs a reservation, which lasts until the line's value is committed.
final class UploadMemory {
  private let lease: MemoryLease
  private var lineSize = 0
  private var hasReservation = false
  /// Whether the line that was reserved for has ended.
  private var isReservationSpent = false

  init(from pool: MemoryPool, on loop: Loop) { lease = MemoryLease(from: pool, on: loop) }

  /// Notes what is held after a piece of `pieceSize` bytes has been read.
  func didRead(pieceOf pieceSize: Int, values: ValueBatch, lineSize: Int) {
    if hasReservation {
      lease.didProgress(by: pieceSize)
      if lineSize < self.lineSize || !values.isEmpty { isReservationSpent = true }
    }
    self.lineSize = lineSize
    hold(values.footprint + lineSize)
  }

  /// The values wait for room in their subject. `onStall` is called if they have to give way.
  func didBlock(onStall: @escaping () -> Void) {
    if hasReservation { lease.onStall = onStall }
  }

  /// The values are being committed, which is no fault of the client's however long it takes.
  func willSubmit() {
    if hasReservation { lease.onStall = nil }
  }

  /// Calls `continuation` when more of the body may be read, which may be at once. The values must have
  /// been dropped. `onStall` is called if the line is too slow while others wait.
  func makeRoom(onStall: @escaping () -> Void, then continuation: @escaping () -> Void) {
    // Each line takes a new place in the pool's order, or an endless upload could stay first for ever.
    if isReservationSpent { release() }
    hold(lineSize)
    guard lineSize > RequestMemory.maxFreeBody else { return continuation() }
    hasReservation = true
    if lease.onStall == nil { lease.onStall = onStall }
    lease.reserve(lineSize, then: continuation)
  }

  var isWaiting: Bool { lease.isWaiting }

  func release() {
    hasReservation = false
    isReservationSpent = false
    lease.release()
  }

  /// Little is not counted, so that an upload of single values shares no counter with other threads.
  private func hold(_ size: Int) { lease.hold(size > RequestMemory.maxFreeBody ? size : 0) }
}
