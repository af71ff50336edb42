import Core
import JSON
import Streams

/// What a `bucket` knows of one key: its open windows, its delay, and what it has closed.
final class KeyWindows: HeapElement {
  /// The object, and its entries in a table's dictionary, slots and heap.
  private static let baseFootprint = 256
  /// How long a key with no open window is remembered, so that no window is emitted twice.
  private static let memory = Interval.hours(24)

  let key: JSON
  /// Its place in its table, which decides the part that it is saved in.
  let slot: Int
  var heapIndex: Int?
  /// In order of end, which is also the order in which they close. A slice drops its first element
  /// in constant time.
  var open: ArraySlice<TimeWindow> = []
  /// The end of the last window that it has closed.
  private(set) var closedEnd = Timestamp.earliest

  private let keySize: Int
  private var closedAt = Timestamp.earliest
  /// In microseconds, since an `Interval` cannot span all dates.
  private var delay = 0
  /// The clock when it last accepted a value.
  private(set) var acceptedAt = Timestamp.earliest

  init(key: JSON, slot: Int) {
    self.key = key
    self.slot = slot
    keySize = (key.measured(maxBytes: .max, maxDepth: .max) ?? 0) + key.structureSize
  }

  /// That of the key itself, without its windows.
  var footprint: Int { Self.baseFootprint + keySize }

  /// When it is forgotten, unless a window opens first.
  var expiry: Timestamp { closedAt + Self.memory }

  /// The rank of its first open window, if it has one.
  func nextRank(lateness: Interval) -> ClosingRank? {
    guard !open.isEmpty else { return nil }
    let end = open[open.startIndex].end
    let due = Timestamp(microseconds: (end + lateness).microseconds.saturatingAdding(delay))
    return ClosingRank(
      instant: max(due, acceptedAt), end: end, number: open[open.startIndex].number)
  }

  /// The index of the first open window that ends after a time.
  func index(ofFirstEndingAfter time: Timestamp) -> Int {
    var low = open.startIndex
    var high = open.endIndex
    while low < high {
      let middle = (low + high) / 2
      if open[middle].end > time { high = middle } else { low = middle + 1 }
    }
    return low
  }

  /// Updates the delay for a value that has joined its windows.
  ///
  /// - Parameters:
  ///   - time: The value's own time.
  ///   - clock: The operator's clock.
  ///   - wasIdle: Whether the key had no open window before.
  ///   - deadline: The end of the first window that the value has opened, plus the lateness.
  func didAccept(
    at time: Timestamp, by clock: Timestamp, wasIdle: Bool, opening deadline: Timestamp?
  ) {
    let lag = max(0, clock.microseconds.saturatingAdding(-time.microseconds))
    let wouldCloseAtOnce =
      deadline.map { $0.microseconds.saturatingAdding(delay) <= clock.microseconds } ?? false
    delay = wasIdle || wouldCloseAtOnce ? lag : min(delay, lag)
    acceptedAt = clock
  }

  /// Removes the first open window, of which there must be one.
  func closeFirst(at instant: Timestamp) -> TimeWindow {
    // The slice's storage would keep the window's values alive.
    var window = TimeWindow.blank
    swap(&window, &open[open.startIndex])
    open.removeFirst()
    if open.isEmpty { open = [] }
    closedEnd = window.end
    closedAt = instant
    return window
  }

  func transfer(_ archive: Archive) {
    if archive.exchange(closedAt != .earliest) {
      closedEnd.transfer(archive)
      closedAt.transfer(archive)
    }
    delay.transfer(archive)
    acceptedAt.transfer(archive)
    let count = archive.exchange(count: open.count)
    if archive.isRestoring { open = ArraySlice(repeating: .blank, count: count) }
    for index in open.indices { open[index].transfer(archive) }
  }
}
