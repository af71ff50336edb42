import Core
import Signals

/// Saves a run's state or restores it. A stage lists its fields once, in `transfer`, and that one
/// list serves both directions, so saving and restoring cannot drift apart.
///
/// An archive is made for one save or one restore, and is used on the run's loop. Fields have no
/// names, only an order, so changing what a stage transfers needs a new `Snapshot.version`.
///
/// Restoring never throws half way. After a fault every field reads as empty and no further stage
/// is started, and the run as a whole is then refused.
package final class Archive {
  private static let usualSectionLength = 96

  package let isRestoring: Bool
  /// The snapshot's version. A stage whose fields have changed checks it to read the old ones.
  package let version: Int
  /// True once anything that was restored has made no sense.
  private(set) var isDamaged = false
  /// Set if the snapshot is refused because a stage with state could not be subscribed to.
  private(set) var refusal: StreamError?
  /// The current date, which stands in for the times that version 1 did not save.
  var date = Timestamp.earliest
  /// Alarms whose timers start once the whole run is restored, in the order they were first set.
  var restoredAlarms: [Alarm] = []
  /// The parts that have been saved, or the contents of those to restore from.
  var parts = Snapshot.Parts()
  /// Set for an incremental save. Any other saves everything within the root.
  let registry: PartRegistry?
  /// True while the contents of a part are being restored.
  private(set) var isRestoringPart = false

  private let chains: ChainArchiver
  /// The root or the part that is being saved.
  private var section = Snapshot.Section()
  private var largeValues = LargeValues()
  private var unread: ArraySlice<UInt8> = []

  /// Makes an archive that saves. With a registry, it saves only the parts that have changed since
  /// the last save with the same one.
  init(savingWith registry: PartRegistry?) {
    isRestoring = false
    version = Snapshot.version
    self.registry = registry
    chains = ChainArchiver(pairing: .unchanged)
  }

  /// Makes an archive that restores from the contents of a root and its parts.
  init(
    restoring root: ArraySlice<UInt8>, parts: Snapshot.Parts, version: Int, pairing: StagePairing
  ) {
    isRestoring = true
    self.version = version
    self.parts = parts
    registry = nil
    chains = ChainArchiver(pairing: pairing)
    unread = root
  }

  /// Whether all the bytes that are being restored from have been read.
  var isAtEnd: Bool { unread.isEmpty }

  /// Saves the field, or overwrites it with the one that was saved.
  package func transfer(_ field: inout some Transferable) { field.transfer(self) }

  /// When restoring, refuses the snapshot as damaged unless the condition holds.
  package func require(_ condition: Bool) {
    guard isRestoring, !condition else { return }
    isDamaged = true
    unread = []
  }

  func refuse(because error: StreamError) {
    refusal = refusal ?? error
    require(false)
  }

  /// When saving, saves the flag and returns it. When restoring, returns the one that was saved.
  package func exchange(_ flag: Bool) -> Bool { exchange(UInt64(flag ? 1 : 0)) != 0 }

  /// The same for a count of things that follow. Each must take at least a byte, which keeps a
  /// damaged count from causing a huge allocation.
  package func exchange(count: Int) -> Int {
    let count = Int(clamping: exchange(UInt64(count)))
    require(count <= unread.count)
    return isDamaged ? 0 : count
  }

  /// Encodes what `transfer` saves as a section of its own: the root, or one part.
  ///
  /// - Parameter values: The large values of the section's last save, and on return of this one.
  func saveSection(
    after prefix: [UInt8] = [], largeValues values: inout LargeValues, _ transfer: () -> Void
  ) -> [UInt8] {
    var other = Snapshot.Section()
    other.content.reserveCapacity(Self.usualSectionLength)
    values.beginSave()
    swap(&section, &other)
    swap(&largeValues, &values)
    transfer()
    swap(&largeValues, &values)
    swap(&section, &other)
    values.endSave()
    return other.encoded(after: prefix)
  }

  /// If the value is large, makes sure that it is stored, by `save` if need be, and returns the
  /// number of its set. Returns `nil` for a value that belongs within the current section.
  func storeIfLarge(_ value: Payload, _ save: () -> Void) -> Int? {
    guard let registry, value.size >= LargeValues.minSize else { return nil }
    if let set = largeValues.keep(value) { return set }
    let registration = registry.register()
    var none = LargeValues()
    let part = saveSection(largeValues: &none, save)
    parts[registration.number] = [0: part]
    largeValues.add(value, storedUnder: registration)
    return registration.number
  }

  /// Has `transfer` restore from a stored part.
  func restore(part: Int, ofSet set: Int, _ transfer: () -> Void) {
    guard let bytes = parts[set]?[part] ?? nil else { return require(false) }
    let wasRestoringPart = isRestoringPart
    isRestoringPart = true
    restore(from: bytes[...], transfer)
    isRestoringPart = wasRestoringPart
  }

  /// Records that a stage holds state, so that an edit can be checked without restoring the run.
  func markHoldingState(stageID: Int) { section.stagesWithState.insert(stageID) }

  /// Saves what `transfer` writes with its length before it, so that a reader can skip it.
  func saveDelimited(_ transfer: () -> Void) {
    let start = section.content.count
    // Most lengths fit one byte, so one is reserved and the content seldom has to move.
    section.content.append(0)
    transfer()
    let length = section.content.count - start - 1
    guard length >= 0x80 else {
      section.content[start] = UInt8(length)
      return
    }
    var prefix: [UInt8] = []
    prefix.append(varint: UInt64(length))
    section.content.replaceSubrange(start...start, with: prefix)
  }

  func restoreDelimited() -> ArraySlice<UInt8> {
    let count = exchange(count: 0)
    defer { unread = unread.dropFirst(count) }
    return unread.prefix(count)
  }

  /// Has `transfer` restore from `bytes`, all of which it must read, and then goes back to the
  /// bytes that were being read before.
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
      section.content.append(span: bytes.span)
      return bytes
    }
    defer { unread = unread.dropFirst(count) }
    return Array(unread.prefix(count))
  }

  func exchange(_ number: UInt64) -> UInt64 {
    guard isRestoring else {
      section.content.append(varint: number)
      return number
    }
    let read = unread.popVarint()
    require(read != nil)
    return read ?? 0
  }
}

// MARK: Inputs

extension Archive {
  /// Saves or restores an input, with all the stages upstream of it.
  package func transfer(_ input: Input) {
    guard version >= 2 else { return input.restoreVersion1(from: self) }
    var input: Input? = input
    transfer(&input)
    require(input != nil)
  }

  /// Saves or restores an input that its stage may have released, or an edit may have removed.
  package func transfer(_ input: inout Input?) {
    guard version < 2 else { return chains.transfer(&input, self) }
    guard exchange(true) else {
      input = nil
      return
    }
    require(input != nil)
    input?.restoreVersion1(from: self)
  }

  /// Saves or restores the only input of a stage that had no record of its own in version 1.
  package func transfer(_ input: Input, formerlyPartOf context: Context) {
    guard version < 2 else { return transfer(input) }
    input.restoreVersion1(from: self, sharingFieldsOf: context)
  }

  /// Starts an input that is not in the snapshot, because an edit has added it to a restored stage.
  package func start(_ input: Input) { chains.start(input) }

  /// Whether an edit has given the input's chain a new source, so that it runs even if it had ended.
  func hasNewSource(_ input: Input) -> Bool { chains.pairing[input.location].hasNewSource }

  /// Has the stage that is being restored emit this value ahead of its own.
  func carry(_ item: Item) { chains.carry(item) }
}
