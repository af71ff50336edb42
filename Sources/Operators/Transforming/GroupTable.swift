import Core
import JSON
import Signals
import Streams

/// The groups of one `groupBy`. Handling a value takes the same time however many groups there are.
final class GroupTable {
  /// What the groups emit. A group's rank here is its place in the order of creation.
  let outputs: FanIn

  private let publisher: Publisher
  private let idle: Interval?
  private let maxGroups: Int
  private let scope: Scope
  private let context: Context
  /// The groups whose input has not finished, by key.
  private var open: [JSON: Group] = [:]
  /// Every group by rank, including those that are still emitting after their input has finished.
  private var all: [Int: Group] = [:]

  init(
    running publisher: Publisher, idle: Interval?, maxGroups: Int, in scope: Scope,
    context: Context
  ) {
    self.publisher = publisher
    self.idle = idle
    self.maxGroups = maxGroups
    self.scope = scope
    self.context = context
    outputs = FanIn(in: context)
    outputs.onRemoval = { [weak self] in self?.groupDidEnd(ranked: $0) }
  }

  var isEmpty: Bool { all.isEmpty }

  /// Hands a value to its group, and returns `false` if that has no room for it yet.
  func offer(_ item: Item, for key: Payload) throws(Rejection) -> Bool {
    context.meter.spend(bytes: key.size)
    let group = if let group = open[key.value] { group } else { try start(for: key) }
    outputs.partSet.markChanged(group.rank)
    guard group.offer(item) else {
      // A group that a value is waiting for is not idle.
      group.alarm.cancel()
      return false
    }
    if let idle { group.alarm.set(after: idle) }
    return true
  }

  func hops(ofGroupRanked rank: Int) -> Int { all[rank]?.hops ?? 0 }

  func finishAll(at order: EventOrder) {
    context.meter.spend(steps: open.count)
    for group in Array(open.values) { finish(group, at: order) }
  }

  func transfer(_ archive: Archive) {
    outputs.transferWithoutInputs(archive)
    outputs.partSet.transfer(all.keys, archive) { rank in
      var key = all[rank]?.key ?? .blank
      archive.transfer(&key)
      let group = all[rank] ?? makeGroup(for: key, ranked: rank)
      group.transfer(archive)
      if archive.isRestoring, group.isOpen { reopen(group) }
      outputs.transferInput(ranked: rank, archive) { _ in subscribe(for: group) }
    }
  }

  /// An edit may have added `idle`, or taken it away.
  private func reopen(_ group: Group) {
    open[group.key.value] = group
    guard let idle else { return group.alarm.cancel() }
    if !group.alarm.isSet { group.alarm.set(after: idle) }
  }

  private func start(for key: Payload) throws(Rejection) -> Group {
    guard open.count < maxGroups else {
      let message = "A value was skipped, since it needs more than \(maxGroups) groups."
      throw .skip(StreamError(code: "limit", message: message))
    }
    let group = makeGroup(for: key, ranked: outputs.nextRank)
    open[key.value] = group
    outputs.add(subscribe(for: group))
    return group
  }

  private func makeGroup(for key: Payload, ranked rank: Int) -> Group {
    let group = Group(key: key, rank: rank, in: context)
    group.alarm.onFiring = { [weak self, weak group] order in
      if let group { self?.finish(group, at: order) }
    }
    all[rank] = group
    return group
  }

  private func subscribe(for group: Group) -> Input {
    var inner = scope.withoutResumePoints.bindingAndReserving(group.key.value)
    inner.group = group
    return context.subscribe(to: publisher, in: inner)
  }

  private func finish(_ group: Group, at order: EventOrder) {
    outputs.partSet.markChanged(group.rank)
    open[group.key.value] = nil
    group.finishInput(at: order)
    if !outputs.hasInput(ranked: group.rank) { all[group.rank] = nil }
  }

  private func groupDidEnd(ranked rank: Int) {
    all[rank]?.stopListening()
    if all[rank]?.isOpen == false { all[rank] = nil }
  }
}
