import Core

/// Keeps a subject's values from an offset on, until a durable reader has committed what it made of
/// them. It outlives its cursor until that commit. It is guarded by the hub's lock.
final class RetentionHold: HeapElement {
  /// The name of the durable reader.
  let reader: Name
  /// Whether the reader skips to the newest value of a `currentValue` subject, and so needs no other.
  let conflates: Bool
  /// Whether its reader reads other subjects with the same source.
  let isOfPattern: Bool
  /// Whether it stands in for a reader on another server.
  let isRemote: Bool
  /// `nil` once released.
  var holds: SubjectHolds?
  /// Set when it is moved to a log that replaces its own. It then holds that log from its start.
  var isInherited = false
  var heapIndex: Int?

  init(for reader: Name, conflates: Bool, isOfPattern: Bool, isRemote: Bool = false) {
    self.isOfPattern = isOfPattern
    self.isRemote = isRemote
    self.reader = reader
    self.conflates = conflates
  }
}

/// The holds on one name.
final class SubjectHolds {
  let name: Name
  /// `nil` between the deletion of the subject and its next incarnation.
  unowned var subject: Subject?
  /// Its share of the registry's totals.
  var usage = HeldUsage()
  /// Those that are of patterns.
  private(set) var patternHolds: [RetentionHold] = []
  private var exact = Heap<Int, RetentionHold>()
  private var conflating = Heap<Int, RetentionHold>()

  init(on name: Name) { self.name = name }

  var isEmpty: Bool { exact.count + conflating.count == 0 }

  /// In no order.
  var all: [(key: Int, element: RetentionHold)] { exact.unordered + conflating.unordered }

  /// The hold that keeps the most.
  func slowest(in kind: SubjectSettings.Kind) -> (offset: Int, reader: Name)? {
    var slowest = exact.first
    if !kind.isCurrentValue, let other = conflating.first, other.key < slowest?.key ?? .max {
      slowest = other
    }
    return slowest.map { ($0.key, $0.element.reader) }
  }

  func set(_ hold: RetentionHold, at offset: Int) {
    if hold.isOfPattern, hold.holds !== self { patternHolds.append(hold) }
    hold.holds = self
    hold.conflates ? conflating.set(hold, key: offset) : exact.set(hold, key: offset)
  }

  func remove(_ hold: RetentionHold) {
    hold.holds = nil
    if hold.isOfPattern { patternHolds.removeAll { $0 === hold } }
    hold.conflates ? conflating.remove(hold) : exact.remove(hold)
  }

  /// Makes each hold one on the whole of another log. Remote holds are released instead, since
  /// whoever has set them sets them again.
  func pass(to heir: SubjectHolds) {
    while let hold = (exact.first ?? conflating.first)?.element {
      remove(hold)
      guard !hold.isRemote else { continue }
      hold.isInherited = true
      heir.set(hold, at: 0)
    }
  }
}

/// A hold, and the offset that it moves to, or `nil` to release it.
struct HoldMove {
  let hold: Guarded<RetentionHold>
  let offset: Int?
}
