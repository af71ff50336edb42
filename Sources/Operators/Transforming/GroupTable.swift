import Core
import JSON
import Signals
import Streams

/// The groups of one `groupBy`. Handling a value takes the same time however many groups there are.
final class GroupTable {
  /// The chain that each group runs.
  struct Operators {
    let publisher: Publisher
    /// Whether they all handle a value at once, so that `Input.push` can be used.
    let allowsPush: Bool
  }

  /// What became of a value that was offered to its group.
  enum Outcome {
    case taken
    /// The group's operators have replaced it with their one result, which is to be emitted now.
    case transformed
    case noRoom
  }

  private struct OpenGroup {
    let group: Group
    /// The end of its chain. It may be `nil` if that has ended.
    private let output: Input?
    private var memory = PrefetchList()

    init(group: Group, output: Input?) {
      self.group = group
      self.output = output
      memory.add(group)
      output?.addMemory(to: &memory)
    }

    /// It is mutating only so that it runs in place. Copying the entry out of the table would retain
    /// its objects, and so wait for each before anything is prefetched.
    @inline(never)
    mutating func fetch() -> (group: Group, output: Input?) {
      memory.prefetch()
      return (group, output)
    }
  }

  /// What the groups emit. A group's rank here is its place in the order of creation.
  let outputs: FanIn

  private let operators: Operators
  private let idle: Interval?
  private let maxGroups: Int
  private let scope: Scope
  private let context: Context
  /// The groups whose input has not finished, by key.
  private var open: [JSON: OpenGroup] = [:]
  /// Every group by rank, including those that are still emitting after their input has finished.
  private var all: [Int: Group] = [:]

  init(
    running operators: Operators, idle: Interval?, maxGroups: Int, in scope: Scope,
    context: Context
  ) {
    self.operators = operators
    self.idle = idle
    self.maxGroups = maxGroups
    self.scope = scope
    self.context = context
    outputs = FanIn(in: context)
    outputs.onRemoval = { [unowned self] in groupDidEnd(ranked: $0) }
  }

  /// A group can outlive the table, and its alarm must not fire then.
  deinit { for group in all.values { group.alarm.cancel() } }

  var isEmpty: Bool { all.isEmpty }

  var allowsPush: Bool { operators.allowsPush }

  /// Hands a value to its group. With demand, and nothing that has to go out first, the group may
  /// transform it at once.
  func offer(_ item: inout Item, for key: JSON, demand: Bool) throws(Rejection) -> Outcome {
    let index =
      if let index = open.index(forKey: key) { index } else {
        try start(for: key, at: item.order)
      }
    let (group, output) = open.values[index].fetch()
    var outcome = Outcome.taken
    outputs.partSet.markChanged(group.rank, memo: &group.partMemo)
    if demand, operators.allowsPush, outputs.isIdle, group.isListening {
      group.willPush(item)
      if output?.push(&item) == true { outcome = .transformed }
    } else if !group.offer(item) {
      // A group that a value is waiting for is not idle.
      group.alarm.cancel()
      return .noRoom
    }
    if let idle { group.alarm.set(after: idle) }
    return outcome
  }

  func hops(ofGroupRanked rank: Int) -> Int { all[rank]?.hops ?? 0 }

  func finishAll(at order: EventOrder) {
    context.meter.spend(steps: open.count)
    for entry in Array(open.values) { finish(entry.group, at: order) }
  }

  func transfer(_ archive: Archive) {
    outputs.transferWithoutInputs(archive)
    outputs.partSet.transfer(all.keys, archive) { rank in
      var key = all[rank]?.key ?? .blank
      archive.transfer(&key)
      let group = all[rank] ?? makeGroup(for: key, ranked: rank)
      group.transfer(archive)
      var output: Input?
      outputs.transferInput(ranked: rank, archive) { _ in
        output = subscribe(for: group, at: context.firstOrder)
        return output
      }
      if archive.isRestoring, group.isOpen { reopen(group, output: output) }
    }
  }

  /// An edit may have added `idle`, or taken it away.
  private func reopen(_ group: Group, output: Input?) {
    open[group.key.value] = OpenGroup(group: group, output: output)
    guard let idle else { return group.alarm.cancel() }
    if !group.alarm.isSet { group.alarm.set(after: idle) }
  }

  private func start(for key: JSON, at order: EventOrder) throws(Rejection)
    -> [JSON: OpenGroup].Index
  {
    guard open.count < maxGroups else {
      let message = "A value was skipped, since it needs more than \(maxGroups) groups."
      throw .skip(StreamError(code: "limit", message: message))
    }
    let group = makeGroup(for: Payload(checked: key), ranked: outputs.nextRank)
    let output = subscribe(for: group, at: order)
    open[key] = OpenGroup(group: group, output: output)
    outputs.add(output)
    guard let index = open.index(forKey: key) else {
      preconditionFailure("Every JSON value is equal to itself")
    }
    return index
  }

  private func makeGroup(for key: Payload, ranked rank: Int) -> Group {
    let group = Group(key: key, rank: rank, in: context)
    group.alarm.onFiring = { [unowned self] order in
      if let group = all[rank] { finish(group, at: order) }
    }
    all[rank] = group
    return group
  }

  private func subscribe(for group: Group, at order: EventOrder) -> Input {
    var inner = scope.withoutResumePoints.bindingAndReserving(group.key.value)
    inner.group = group
    return context.subscribe(to: operators.publisher, in: inner.starting(at: order, in: context))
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
