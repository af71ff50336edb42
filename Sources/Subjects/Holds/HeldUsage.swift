import Core
import Log

/// The room that one subject's held values take, in memory or on disk.
struct HeldUsage {
  var isOnDisk = false
  /// All that its durable readers have yet to commit.
  var uncommitted = 0
  /// The part of that which retention would have removed.
  var beyondRetention = 0

  var slowestReader: Name?

  init() {}

  /// `retained` is what a record has to reach to be kept when nobody holds it.
  init(of log: RecordLog, heldFrom floor: Int, retained: Threshold, isOnDisk: Bool) {
    self.isOnDisk = isOnDisk
    uncommitted = size(from: floor, in: log)
    // Among records that only the store has, the count and the size give a lower bound.
    let boundary = log.offset(reaching: retained) ?? retained.offset
    if boundary > floor { beyondRetention = uncommitted - size(from: boundary, in: log) }
    if boundary < log.residentStart, floor == log.start {
      beyondRetention = max(beyondRetention, retained.bytesBefore - log.head.bytes)
    }
  }

  /// What that many values of that size take.
  func size(ofValues count: Int, bytes: Int) -> Int {
    bytes + count * (isOnDisk ? Record.storedOverhead : RecordLog.overhead)
  }

  /// Records that only the store has are taken to be of one size.
  private func size(from offset: Int, in log: RecordLog) -> Int {
    let known = log.mark(atOrBefore: max(offset, log.residentStart))
    var bytes = log.tail.bytes - known.bytes
    if offset < known.offset, log.start < known.offset {
      let share = Double(known.offset - max(offset, log.start)) / Double(known.offset - log.start)
      bytes += Int(Double(known.bytes - log.head.bytes) * share)
    }
    return size(ofValues: max(0, log.end - max(offset, log.start)), bytes: bytes)
  }
}
