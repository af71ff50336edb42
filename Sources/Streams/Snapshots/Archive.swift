import Core
import Signals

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

  /// When it is being restored.
  var date = Timestamp.earliest
  /// What is saved or restored apart from the root.
  var parts = Snapshot.Parts()
  /// The shelves that have been transferred.
  var partSets: Set<Int> = []
  var isInPart = false
  /// Whether all parts are saved, and not only those that have changed.
  var savesAllParts = false
  /// The sites whose stages hold state, in the root or the part that is being saved.
  var stagesWithState: Set<Int> = []

  var pairing = StagePairing.unchanged
  /// The upstream of the stage that is being transferred, which has its turn next.
  var upstream: Input?
  /// What the stage that is being restored leaves on the edge after it.
  var rerouted: [Item] = []
  /// Why a stage that had state could not be subscribed to.
  private(set) var refusal: StreamError?

  init() { isRestoring = false }

  init(restoring bytes: ArraySlice<UInt8>, parts: Snapshot.Parts) {
    isRestoring = true
    unread = bytes
    self.parts = parts
  }

  package func transfer(_ field: inout some Transferable) { field.transfer(self) }

  /// Refuses the snapshot unless what was restored makes sense.
  package func require(_ condition: Bool) {
    guard isRestoring, !condition else { return }
    isDamaged = true
    unread = []
  }

  func refuse(because error: StreamError) {
    refusal = refusal ?? error
    require(false)
  }

  /// Saves a flag, or ignores it and returns the one that was saved.
  package func exchange(_ flag: Bool) -> Bool { exchange(UInt64(flag ? 1 : 0)) != 0 }

  /// Saves how many parts follow, or returns how many do. Each must take at least a byte.
  package func exchange(count: Int) -> Int {
    let count = Int(clamping: exchange(UInt64(count)))
    require(count <= unread.count)
    return isDamaged ? 0 : count
  }

  /// Returns a root or a part with what `transfer` saves, which is no part of this archive's own.
  func saveSection(_ transfer: () -> Void) -> Snapshot.Section {
    var section = Snapshot.Section()
    swap(&written, &section.content)
    swap(&stagesWithState, &section.stagesWithState)
    transfer()
    swap(&written, &section.content)
    swap(&stagesWithState, &section.stagesWithState)
    return section
  }

  /// Saves what `transfer` does with its length before it, so that it can be passed over.
  func saveDelimited(_ transfer: () -> Void) {
    let start = written.count
    written.append(0)
    transfer()
    let length = written.count - start - 1
    guard length >= 0x80 else {
      written[start] = UInt8(length)
      return
    }
    var prefix: [UInt8] = []
    prefix.append(varint: UInt64(length))
    written.replaceSubrange(start...start, with: prefix)
  }

  func restoreDelimited() -> ArraySlice<UInt8> {
    let count = exchange(count: 0)
    defer { unread = unread.dropFirst(count) }
    return unread.prefix(count)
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
