import Core
import JSON
import Streams

/// The keys of a `bucket`, in one flat array of slots.
///
/// Neighbouring slots are saved together as one part, since a stored part costs much more than the
/// few bytes of a key. A save writes only the parts in which some key has changed.
final class KeyTable {
  private static let slotsPerPart = 16

  private var byKey: [JSON: KeyWindows] = [:]
  private var slots: [KeyWindows?] = []
  private var freeSlots: [Int] = []
  private let parts = PartSet()
  private var memos: [PartSet.Memo] = []

  var all: some Sequence<KeyWindows> { slots.lazy.compactMap(\.self) }

  subscript(key: JSON) -> KeyWindows? { byKey[key] }

  /// The key must be new.
  func insert(_ key: JSON) -> KeyWindows {
    if freeSlots.isEmpty {
      freeSlots += (slots.count..<slots.count + Self.slotsPerPart).reversed()
      slots += repeatElement(nil, count: Self.slotsPerPart)
      memos.append(PartSet.Memo())
    }
    let windows = KeyWindows(key: key, slot: freeSlots.removeLast())
    byKey[key] = windows
    slots[windows.slot] = windows
    markChanged(windows)
    return windows
  }

  func remove(_ windows: KeyWindows) {
    byKey[windows.key] = nil
    slots[windows.slot] = nil
    freeSlots.append(windows.slot)
    markChanged(windows)
  }

  func markChanged(_ windows: KeyWindows) {
    let part = windows.slot / Self.slotsPerPart
    parts.markChanged(part, memo: &memos[part])
  }

  /// Restored keys get new slots, with none free in between.
  func transfer(_ archive: Archive) {
    parts.transfer(memos.indices, archive) { part in
      guard archive.isRestoring else { return save(part: part, to: archive) }
      for _ in 0..<archive.exchange(count: 0) {
        var key = JSON.blank
        archive.transfer(&key)
        archive.require(byKey[key] == nil)
        insert(key).transfer(archive)
      }
    }
  }

  private func save(part: Int, to archive: Archive) {
    let occupants = slots[(part * Self.slotsPerPart)...].prefix(Self.slotsPerPart)
    _ = archive.exchange(count: occupants.count { $0 != nil })
    for case let windows? in occupants {
      var key = windows.key
      archive.transfer(&key)
      windows.transfer(archive)
    }
  }
}
