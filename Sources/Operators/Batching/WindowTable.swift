import Core
import JSON
import Signals
import Streams

/// The open windows of a `bucket`, and the clock that closes them.
///
/// It reads no other clock, so the same values and the same calls of `advance` always give the same
/// windows. Whoever uses it must take out the windows that are due before adding a value.
final class WindowTable {
  enum Layout {
    case grid(WindowGrid)
    case sessions(gap: Interval)
  }

  /// A window that has been taken out of the table.
  struct Closed {
    var key: JSON
    var instant: Timestamp
    var window: TimeWindow
  }

  /// What became of a value among its key's windows.
  private enum Placement {
    case late
    case joined
    /// It has opened windows, of which the first has this end.
    case opened(Timestamp)
  }

  private static let lateWarning = StreamError(
    code: "late", message: "A value came after a window of its time had closed.")
  /// Bounds the work of forgetting keys for one value. It is more than the one key that it may add.
  private static let maxForgottenAtOnce = 4

  private(set) var clock = Timestamp.earliest
  private(set) var footprint = 0

  private let layout: Layout
  private let lateness: Interval
  private let aggregator: WindowAggregator
  private let context: Context
  private let keys = KeyTable()
  /// The keys that have open windows, by their first.
  private var closing = Heap<ClosingRank, KeyWindows>()
  /// The other keys, by when they are forgotten.
  private var idle = Heap<Timestamp, KeyWindows>()
  /// The rank of the last window that closed later than its key's last value. Such windows close in
  /// the order of their ranks, so this alone says which have. Their keys thus need no new save, which
  /// would cost a part for each when all keys' windows close together.
  private var closedUpTo = ClosingRank.blank
  /// Numbers the windows as they open, and the values of sessions as they arrive.
  private var lastNumber = 0
  /// What a value makes of the accumulators of its windows. It is a property to reuse its storage.
  private var accumulators: [Payload?] = []

  init(layout: Layout, lateness: Interval?, aggregator: WindowAggregator, context: Context) {
    self.layout = layout
    self.lateness = lateness ?? .zero
    self.aggregator = aggregator
    self.context = context
  }

  /// When the next window closes, or `nil` if none is open.
  var nextClosing: Timestamp? { closing.first?.key.instant }

  /// Moves the clock on, and never back.
  func advance(to time: Timestamp) { clock = max(clock, time) }

  /// Closes the window that is next in order, whatever the clock says.
  func closeNext() -> Closed? {
    guard let (rank, windows) = closing.first else { return nil }
    var window = windows.closeFirst(at: rank.instant)
    footprint -= window.footprint
    let isByTime = rank.instant > windows.acceptedAt
    if isByTime { closedUpTo = rank }
    // A saved key must not refer to parts that go with the window.
    if !isByTime || window.hasOwnParts { keys.markChanged(windows) }
    if windows.open.isEmpty { closing.remove(windows) }
    schedule(windows)
    context.meter.spend(steps: window.members.count)
    window.sortMembers()
    return Closed(key: windows.key, instant: rank.instant, window: window)
  }

  /// Puts a value in its key's windows, and warns if it is late for any. If it throws, the value has
  /// joined none.
  ///
  /// - Parameter ownTime: `nil` if the value goes by when it was published.
  func add(_ item: inout Item, for key: JSON, at ownTime: Timestamp?) throws(Rejection) {
    let known = remembered(key)
    let windows = known ?? keys.insert(key)
    if known == nil { footprint += windows.footprint }
    let time = ownTime ?? max(item.time, windows.closedEnd)
    let wasIdle = windows.open.isEmpty
    if time < windows.closedEnd { context.reportSkip(of: item.payload, because: Self.lateWarning) }

    let placement: Placement
    do throws(Rejection) {
      switch layout {
      case .grid(let grid): placement = try add(&item, at: time, to: windows, on: grid)
      case .sessions(let gap): placement = add(item, covering: time..<time + gap, to: windows)
      }
    } catch {
      if known == nil { forget(windows) }
      throw error
    }
    if case .late = placement { return }
    let deadline: Timestamp? = if case .opened(let end) = placement { end + lateness } else { nil }
    windows.didAccept(at: time, by: clock, wasIdle: wasIdle, opening: deadline)
    keys.markChanged(windows)
    if wasIdle { idle.remove(windows) }
    schedule(windows)
  }

  func transfer(_ archive: Archive) {
    // An edit may change the lateness, and with it all ranks. A restored table is saved whole, so it
    // has no use for either once it has applied them.
    var savedLateness = lateness
    var savedRank = closedUpTo
    archive.transfer(&savedLateness)
    archive.transfer(&savedRank)
    archive.transfer(&clock)
    archive.transfer(&lastNumber)
    keys.transfer(archive)
    guard archive.isRestoring else { return }
    for windows in keys.all {
      while let rank = windows.nextRank(lateness: savedLateness), rank <= savedRank,
        rank.instant > windows.acceptedAt
      {
        _ = windows.closeFirst(at: rank.instant)
      }
      footprint += windows.open.reduce(windows.footprint) { $0 + $1.footprint }
      schedule(windows)
    }
  }

  private func add(
    _ item: inout Item, at time: Timestamp, to windows: KeyWindows, on grid: WindowGrid
  ) throws(Rejection) -> Placement {
    let floor = max(time, windows.closedEnd)
    let lastEnd = grid.end(grid.overlap - 1, after: grid.firstEnd(after: time))
    guard lastEnd > floor else { return .late }
    let firstEnd = grid.firstEnd(after: floor)
    let firstIndex = windows.index(ofFirstEndingAfter: floor)
    let payload = item.payload
    defer { accumulators.removeAll(keepingCapacity: true) }

    var index = firstIndex
    var end = firstEnd
    while end <= lastEnd {
      let isOpen = index < windows.open.endIndex && windows.open[index].end == end
      accumulators.append(
        try aggregator.prepare(&item.payload, after: isOpen ? windows.open[index].accumulator : nil)
      )
      if isOpen { index += 1 }
      end = grid.end(1, after: end)
    }

    var placement = Placement.joined
    for count in accumulators.indices {
      let index = firstIndex + count
      let end = grid.end(count, after: firstEnd)
      if index < windows.open.endIndex, windows.open[index].end == end {
        try join(&windows.open[index], with: payload, hops: item.hops, as: accumulators[count])
        continue
      }
      var window = TimeWindow(
        start: grid.start(ofWindowEndingAt: end), end: end, number: nextNumber())
      window.hops = item.hops
      try aggregator.add(payload, as: accumulators[count], to: &window)
      insert(window, at: index, in: windows)
      if case .joined = placement { placement = .opened(end) }
    }
    return placement
  }

  private func join(
    _ window: inout TimeWindow, with payload: Payload, hops: Int, as accumulator: Payload?
  ) throws(Rejection) {
    let before = window.footprint
    try aggregator.add(payload, as: accumulator, to: &window)
    window.hops = max(window.hops, hops)
    footprint += window.footprint - before
  }

  private func add(_ item: Item, covering cover: Range<Timestamp>, to windows: KeyWindows)
    -> Placement
  {
    guard cover.lowerBound >= windows.closedEnd else { return .late }
    var session = TimeWindow(start: cover.lowerBound, end: cover.upperBound, number: nextNumber())
    session.hops = item.hops
    session.append(.init(time: cover.lowerBound, arrival: session.number, payload: item.payload))
    let index = windows.index(ofFirstEndingAfter: cover.lowerBound)
    var placement = Placement.opened(cover.upperBound)
    while index < windows.open.endIndex, windows.open[index].start < cover.upperBound {
      context.meter.spend(steps: windows.open.endIndex - index)
      let overlapped = windows.open.remove(at: index)
      footprint -= overlapped.footprint
      context.meter.spend(steps: session.absorb(consume overlapped))
      placement = .joined
    }
    insert(session, at: index, in: windows)
    return placement
  }

  private func insert(_ window: TimeWindow, at index: Int, in windows: KeyWindows) {
    context.meter.spend(steps: windows.open.endIndex - index)
    windows.open.insert(window, at: index)
    footprint += window.footprint
  }

  private func nextNumber() -> Int {
    lastNumber &+= 1
    return lastNumber
  }

  /// Puts a key where it belongs in one of the heaps. It must not be in the other.
  private func schedule(_ windows: KeyWindows) {
    guard let rank = windows.nextRank(lateness: lateness) else {
      return idle.set(windows, key: windows.expiry)
    }
    if closing.key(of: windows) != rank { closing.set(windows, key: rank) }
  }

  /// What the table knows of a key, unless that is to be forgotten by now.
  private func remembered(_ key: JSON) -> KeyWindows? {
    for _ in 0..<Self.maxForgottenAtOnce {
      guard let (expiry, windows) = idle.first, expiry <= clock else { break }
      forget(windows)
    }
    guard let windows = keys[key] else { return nil }
    guard windows.open.isEmpty, windows.expiry <= clock else { return windows }
    forget(windows)
    return nil
  }

  private func forget(_ windows: KeyWindows) {
    idle.remove(windows)
    keys.remove(windows)
    footprint -= windows.open.reduce(windows.footprint) { $0 + $1.footprint }
  }
}

extension WindowTable.Closed: Transferable {
  static var blank: Self { Self(key: .null, instant: .earliest, window: .blank) }

  mutating func transfer(_ archive: Archive) {
    archive.transfer(&key)
    archive.transfer(&instant)
    archive.transfer(&window)
  }
}
