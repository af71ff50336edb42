import Core
import Streams

/// One key's group in a `groupBy`: the input of that key's operators, with room for one value.
final class Group {
  /// The implicit source of a `groupBy`'s operators. It reads the group in their scope.
  struct Source: Subscribable {
    /// Whether a `retry` may subscribe to it again. If so, values wait while it is cancelled.
    let isRetried: Bool

    func subscribe(in scope: Scope, context: Context) -> any Operator {
      scope.group?.readerContext = context
      return Reader(group: scope.group, isLast: !isRetried)
    }
  }

  private final class Reader: Operator {
    let group: Group?
    let isLast: Bool

    init(group: Group?, isLast: Bool) {
      self.group = group
      self.isLast = isLast
    }

    deinit { if isLast { group?.stopListening() } }

    var holdsState: Bool { false }

    func poll(demand: Bool, in context: Context) -> Poll {
      if demand, let item = group?.waiting.take() { return .value(item) }
      guard group?.waiting == nil, let end = group?.end else { return .pending }
      return .finished(end)
    }

    func transfer(_ archive: Archive, in context: Context) {}
  }

  private static let baseFootprint = 256 + Alarm.footprint

  let rank: Int
  private(set) var isListening = true
  /// The `Item.hops` of its latest value, which whatever the group emits inherits.
  private(set) var hops = 0
  var partMemo = PartSet.Memo()
  let key: Payload
  /// Fires when the group has been idle for too long.
  let alarm: Alarm
  private let reservation: MemoryReservation
  private var readerContext: Context?
  private var end: EventOrder?
  private var waiting: Item? {
    didSet { reservation.bytes = Self.baseFootprint + key.footprint + (waiting?.footprint ?? 0) }
  }

  init(key: Payload, rank: Int, in context: Context) {
    var key = key
    _ = key.parse()
    self.key = key
    self.rank = rank
    alarm = Alarm(in: context)
    reservation = MemoryReservation(Self.baseFootprint + key.footprint, in: context)
  }

  var isOpen: Bool { end == nil }

  /// Returns `false` if a value waits already. A group that wants no more values drops them.
  func offer(_ item: Item) -> Bool {
    guard waiting == nil else { return false }
    if isListening {
      waiting = item
      hops = item.hops
      readerContext?.wake()
    }
    return true
  }

  /// Notes a value that is pushed through its operators, rather than left for them to read.
  func willPush(_ item: Item) { hops = item.hops }

  func finishInput(at order: EventOrder) {
    end = order
    alarm.cancel()
    readerContext?.wake()
  }

  func stopListening() {
    isListening = false
    waiting = nil
    readerContext = nil
  }

  func transfer(_ archive: Archive) {
    archive.transfer(alarm)
    archive.transfer(&isListening)
    archive.transfer(&hops)
    archive.transfer(&end)
    archive.transfer(&waiting)
  }
}
