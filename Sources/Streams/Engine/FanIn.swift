import Core

/// Reads many inputs as one, for operators such as `merge`, `flatMap` and `groupBy`.
///
/// It takes one value ahead from each input, and emits the one with the least `EventOrder`. A tie
/// goes to the input that was added first, and an input's *rank* is its number in that order. Only
/// inputs that were woken or have just given a value are polled, so idle ones cost nothing.
package final class FanIn {
  package enum Event {
    /// The oldest waiting value, and the rank of its input.
    case value(Item, rank: Int)
    case pending
    /// Every input so far has finished, and has no value left.
    case finished(EventOrder)
  }

  /// One input, and the value that has been taken ahead from it.
  private final class Branch: HeapElement {
    let rank: Int
    let input: Input
    /// For an inner publisher, the value that it was made for.
    let origin: Item?
    var held: Item?
    var hasEmitted = false
    var heapIndex: Int?

    init(rank: Int, input: Input, origin: Item?) {
      self.rank = rank
      self.input = input
      self.origin = origin
    }
  }

  /// A branch's entry in `ready`. An object can be in only one heap, and the branch itself is in
  /// `due`.
  private final class ReadyBranch: HeapElement {
    let branch: Branch
    var heapIndex: Int?

    init(_ branch: Branch) { self.branch = branch }
  }

  /// An order in which ties go to the input that was added first.
  private struct Ranked<Key: Comparable>: Comparable {
    let key: Key
    let rank: Int

    static func < (lhs: Self, rhs: Self) -> Bool { (lhs.key, lhs.rank) < (rhs.key, rhs.rank) }
  }

  /// Why a branch is due for a poll. Refills come first.
  private enum Need: Comparable {
    /// It holds no value, so it is polled with demand.
    case refill
    /// It holds a value, so it is polled without demand, which lets it make progress or end.
    case progress
  }

  /// Called with the rank of an input that has finished and has no value left.
  package var onRemoval: ((Int) -> Void)?
  /// Its parts are numbered by rank, and each is marked whenever its input may have changed.
  package let partSet = PartSet()
  /// The bytes of the values that it holds.
  package private(set) var footprint = 0

  private var branches: [Int: Branch] = [:]
  /// The rank that the next input gets.
  package private(set) var nextRank = 0
  /// The oldest failure, or other ending, that ends the whole. Older values are emitted before it.
  private var ending: End?
  private var endingRank = 0
  /// The latest event with which an input has finished.
  package private(set) var lastFinish: EventOrder
  private let needsValueFromEach: Bool
  /// The branches that need a poll.
  private var due = Heap<Ranked<Need>, Branch>()
  /// The branches that hold a value, oldest value first.
  private var ready = Heap<Ranked<EventOrder>, ReadyBranch>()

  /// With `needsValueFromEach`, an input that finishes with no value finishes the whole.
  package init(_ inputs: [Input] = [], needsValueFromEach: Bool = false, in context: Context) {
    self.needsValueFromEach = needsValueFromEach
    lastFinish = context.order
    for input in inputs { add(input) }
  }

  deinit { for branch in branches.values { branch.input.context.onWake = nil } }

  /// Whether every input has been polled with demand, and has had nothing to give since.
  package var isIdle: Bool { due.count == 0 && ready.count == 0 && ending == nil }

  /// How many inputs are running or hold a value.
  package var count: Int { branches.count }

  /// The values that it has taken ahead, oldest first.
  package var heldValues: [Item] {
    guard ready.count > 0 else { return [] }
    return branches.values.compactMap { branch in branch.held.map { (item: $0, rank: branch.rank) }
    }
    .sorted { ($0.item.order, $0.rank) < ($1.item.order, $1.rank) }.map(\.item)
  }

  package func hasInput(ranked rank: Int) -> Bool { branches[rank] != nil }

  /// Adds an input. If it is an inner publisher, its values inherit from `origin`, the value that
  /// it was made for.
  package func add(_ input: Input, for origin: Item? = nil) {
    insert(Branch(rank: nextRank, input: input, origin: origin))
    nextRank += 1
  }

  /// Fails the whole once all older values are emitted. It is for a failure from outside, such as
  /// that of `flatMap`'s upstream.
  package func fail(with ending: End) { end(with: ending, rank: -1) }

  /// Takes a value ahead from each input that has one, and returns the order of the oldest.
  package func oldestOrder() throws(Halt) -> EventOrder? {
    try pollBranches(upTo: .refill)
    return ready.first?.key.key
  }

  /// Returns the oldest value, if there is demand. It throws the failure of any input.
  package func poll(demand: Bool) throws(Halt) -> Event {
    // While there is demand, no input is polled without it. A source would take that for a slow
    // subscriber, and drop values beyond its buffer.
    try pollBranches(upTo: demand ? .refill : .progress)
    if demand, let (place, oldest) = ready.first, endingPlace.map({ place <= $0 }) ?? true,
      let item = oldest.branch.held.take()
    {
      ready.remove(oldest)
      footprint -= item.footprint
      schedule(oldest.branch)
      return .value(item, rank: place.rank)
    }
    guard let ending else { return branches.isEmpty ? .finished(lastFinish) : .pending }
    _ = try ending.poll()
    return .finished(ending.order)
  }

  private func insert(_ branch: Branch) {
    // `remove` and `deinit` clear this closure, so it never outlives either. Weak references would
    // slow down every use of the two.
    branch.input.context.onWake = { [unowned self, unowned branch] in schedule(branch) }
    branch.input.context.part = PartSet.Part(set: partSet, number: branch.rank)
    branches[branch.rank] = branch
    footprint += branch.origin?.footprint ?? 0
    schedule(branch)
  }

  private func remove(_ branch: Branch) {
    branch.input.context.onWake = nil
    due.remove(branch)
    branches[branch.rank] = nil
    footprint -= branch.origin?.footprint ?? 0
  }

  private func hold(_ item: Item, in branch: Branch) {
    ready.set(ReadyBranch(branch), key: Ranked(key: item.order, rank: branch.rank))
    footprint += item.footprint
    branch.held = item
    branch.hasEmitted = true
    schedule(branch)
  }

  private var endingPlace: Ranked<EventOrder>? {
    ending.map { Ranked(key: $0.order, rank: endingRank) }
  }

  private func schedule(_ branch: Branch) {
    partSet.markChanged(branch.rank)
    due.set(branch, key: Ranked(key: branch.held == nil ? .refill : .progress, rank: branch.rank))
  }

  private func pollBranches(upTo need: Need) throws(Halt) {
    while let (place, branch) = due.first, place.key <= need {
      due.remove(branch)
      partSet.markChanged(branch.rank)
      do {
        receive(try branch.input.poll(demand: branch.held == nil), from: branch)
      } catch {
        guard let ending = End(error) else {
          schedule(branch)
          throw error
        }
        end(with: ending, rank: branch.rank)
      }
    }
  }

  private func receive(_ poll: Poll, from branch: Branch) {
    switch poll {
    case .value(var item):
      if let origin = branch.origin { item.inherit(from: origin) }
      hold(item, in: branch)
    case .finished(let order) where branch.held == nil:
      remove(branch)
      lastFinish = max(lastFinish, order)
      if needsValueFromEach, !branch.hasEmitted { end(with: End(at: order), rank: branch.rank) }
      onRemoval?(branch.rank)
    case .finished, .pending: break
    }
  }

  private func end(with candidate: End, rank: Int) {
    guard endingPlace.map({ Ranked(key: candidate.order, rank: rank) < $0 }) ?? true else { return }
    ending = candidate
    endingRank = rank
  }
}

// MARK: Saving and restoring

extension FanIn {
  /// Saves or restores a fan-in with fixed inputs. An edit may have added or removed some at the
  /// end.
  package func transfer(_ archive: Archive) {
    let inputCount = nextRank
    var ranks = branches.keys.sorted()
    transferWithoutInputs(archive)
    archive.transfer(&ranks)
    if archive.isRestoring { restoreInputs(otherThan: ranks, savedCount: nextRank, archive) }
    for rank in ranks {
      if rank < inputCount {
        transferInput(ranked: rank, archive) { _ in nil }
      } else {
        restoreRemovedInput(archive)
      }
    }
    nextRank = inputCount
  }

  /// Saves or restores a fan-in of inner publishers. `subscribe` makes the one for a value again.
  package func transfer(_ archive: Archive, subscribe: (Item) -> Input) {
    func transferInner(ranked rank: Int) {
      transferInput(ranked: rank, archive) { $0.map(subscribe) }
    }
    transferWithoutInputs(archive)
    guard archive.version < 2 else {
      return partSet.transfer(branches.keys, archive, transferInner)
    }
    var ranks: [Int] = []
    archive.transfer(&ranks)
    ranks.forEach(transferInner)
  }

  /// Saves or restores everything but the inputs, for a stage that calls `transferInput` itself.
  package func transferWithoutInputs(_ archive: Archive) {
    archive.transfer(&nextRank)
    archive.transfer(&ending)
    archive.transfer(&endingRank)
    archive.transfer(&lastFinish)
  }

  /// Saves or restores one input and the value that it holds, or the fact that it is gone.
  package func transferInput(ranked rank: Int, _ archive: Archive, subscribe: (Item?) -> Input?) {
    guard archive.exchange(branches[rank] != nil) else { return }
    var origin = branches[rank]?.origin
    var held = branches[rank]?.held
    archive.require((0..<max(0, nextRank)).contains(rank) && held == nil)
    archive.transfer(&origin)
    archive.transfer(&held)
    if branches[rank] == nil, let input = subscribe(origin) {
      insert(Branch(rank: rank, input: input, origin: origin))
    }
    guard let branch = branches[rank] else { return archive.require(false) }
    archive.transfer(&branch.hasEmitted)
    archive.transfer(branch.input)
    if archive.isRestoring, let held { hold(held, in: branch) }
  }

  /// Deals with the inputs that the snapshot lacks. Those that an edit has added or given a new
  /// source are started. The others had finished, and are removed.
  private func restoreInputs(otherThan saved: [Int], savedCount: Int, _ archive: Archive) {
    for rank in Set(branches.keys).subtracting(saved).sorted() {
      guard let branch = branches[rank] else { continue }
      if rank >= savedCount || archive.hasNewSource(branch.input) {
        archive.start(branch.input)
      } else {
        remove(branch)
      }
    }
  }

  /// Reads past what `transferInput` saved of an input that an edit has removed. The value that had
  /// been taken ahead from it is still emitted.
  private func restoreRemovedInput(_ archive: Archive) {
    guard archive.exchange(false) else { return }
    var origin: Item?
    var held: Item?
    var input: Input?
    archive.transfer(&origin)
    archive.transfer(&held)
    _ = archive.exchange(false)
    archive.transfer(&input)
    if let held { archive.carry(held) }
  }
}
