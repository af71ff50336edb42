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

  init() { isRestoring = false }

  init(restoring bytes: ArraySlice<UInt8>) {
    isRestoring = true
    unread = bytes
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

  /// Frames a part with its length, so that it can be found, kept or replaced without being read.
  package func section(_ transfer: () -> Void) {
    if isRestoring {
      let length = exchange(count: 0)
      let rest = unread.count - length
      transfer()
      require(unread.count == rest)
    } else {
      var other: [UInt8] = []
      swap(&written, &other)
      transfer()
      swap(&written, &other)
      _ = exchange(other)
    }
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

  /// Seven bits a byte, lowest first. The high bit says that more follow.
  func exchange(_ number: UInt64) -> UInt64 {
    guard !isRestoring else { return readNumber() }
    var rest = number
    while rest >= 0x80 {
      written.append(UInt8(rest & 0x7f) | 0x80)
      rest >>= 7
    }
    written.append(UInt8(rest))
    return number
  }

  private func readNumber() -> UInt64 {
    var (number, shift) = (0 as UInt64, 0)
    while shift < UInt64.bitWidth, let byte = unread.popFirst() {
      number |= UInt64(byte & 0x7f) << shift
      if byte < 0x80 { return number }
      shift += 7
    }
    require(false)
    return 0
  }
}
