import Core

/// Saves a run's state or restores it, so that one list of fields serves both directions.
///
/// Fields have no names, only an order. Restoring never throws half way: after a fault every field
/// reads as empty, no further stage is started, and the run as a whole is refused.
package final class Archive {
  package let isRestoring: Bool
  private(set) var isDamaged = false
  private(set) var written: [UInt8] = []
  private(set) var unread: ArraySlice<UInt8> = []
  /// Restored alarms that have yet to be set, which must happen in their first order.
  var alarms: [Alarm] = []
  /// The version of the snapshot, for a stage whose fields have changed since.
  package internal(set) var version = Snapshot.version

  /// What is saved or restored apart from the root.
  var parts = Snapshot.Parts()
  /// The shelves that have been transferred.
  var shelves: Set<Int> = []
  var isInPart = false

  init() { isRestoring = false }

  init(restoring bytes: ArraySlice<UInt8>, parts: Snapshot.Parts) {
    (isRestoring, unread, self.parts) = (true, bytes, parts)
  }

  package func transfer(_ field: inout some Transferable) { field.transfer(self) }

  /// Refuses the snapshot unless what was restored makes sense.
  package func require(_ condition: Bool) {
    guard isRestoring, !condition else { return }
    isDamaged = true
    unread = []
  }

  /// Saves a flag, or ignores it and returns the one that was saved.
  package func exchange(_ flag: Bool) -> Bool { exchange(UInt64(flag ? 1 : 0)) != 0 }

  /// Saves how many parts follow, or returns how many do. Each must take at least a byte.
  package func exchange(count: Int) -> Int {
    let count = Int(clamping: exchange(UInt64(count)))
    require(count <= unread.count)
    return isDamaged ? 0 : count
  }

  /// Returns the bytes of what `transfer` saves, which are no part of this archive's own.
  func detached(_ transfer: () -> Void) -> [UInt8] {
    var other: [UInt8] = []
    swap(&written, &other)
    transfer()
    swap(&written, &other)
    return other
  }

  /// Has `transfer` restore from other bytes than this archive's own.
  func restore(from bytes: ArraySlice<UInt8>, _ transfer: () -> Void) {
    let rest = unread
    unread = isDamaged ? [] : bytes
    transfer()
    require(unread.isEmpty)
    unread = isDamaged ? [] : rest
  }

  func exchange(_ bytes: [UInt8]) -> [UInt8] {
    let count = exchange(count: bytes.count)
    guard isRestoring else {
      written += bytes
      return bytes
    }
    defer { unread = unread.dropFirst(count) }
    return Array(unread.prefix(count))
  }

  func exchange(_ number: UInt64) -> UInt64 {
    guard isRestoring else {
      written.append(varint: number)
      return number
    }
    let read = unread.popVarint()
    require(read != nil)
    return read ?? 0
  }
}
