import Core

/// Many inputs read as one: it takes one value ahead from each, and gives out the oldest first.
///
/// Only inputs that were woken or emptied are polled, so idle ones cost nothing.
package final class FanIn {
  package enum Event {
    /// `rank` counts the inputs in the order they were added.
    case value(Item, rank: Int)
    case pending
    /// Every input so far has finished, and has no value left.
    case finished(EventOrder)
  }

  private final class Branch: HeapElement {
    let rank: Int
    let input: Input
    /// The value on whose account the input was subscribed to.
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

  /// A lane's place among those that hold a value, since an object can be in only one heap.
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

  private enum Need: Comparable {
    case refill
    /// A poll without demand, to let an input that holds a value make progress or end.
    case progress
  }

  /// Called with the rank of an input that has finished and has no value left.
  package var onRemoval: ((Int) -> Void)?
  /// Called with the rank of an input that becomes due.
  package var onActivity: ((Int) -> Void)?
  package private(set) var footprint = 0

  private var branches: [Int: Branch] = [:]
  /// The rank that the next input gets.
  package private(set) var nextRank = 0
  /// The oldest event that ends the whole. It waits its turn like a value.
  private var ending: End?
  private var endingRank = 0
  private var lastFinish: EventOrder
  private let needsValueFromEach: Bool
  private var due = Heap<Ranked<Need>, Branch>()
  private var ready = Heap<Ranked<EventOrder>, ReadyBranch>()

  /// With `needsValueFromEach`, an input that finishes with no value finishes the whole.
  package init(_ inputs: [Input] = [], needsValueFromEach: Bool = false, in context: Context) {
    self.needsValueFromEach = needsValueFromEach
    lastFinish = context.order
    for input in inputs { add(input) }
  }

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

  /// Whether the input will be polled without anything further happening to it.
  package func isDue(inputRanked rank: Int) -> Bool { branches[rank]?.heapIndex != nil }

  /// Adds an input. Its values have at least the hops of the `origin` that it was started for.
  package func add(_ input: Input, for origin: Item? = nil) {
    insert(Branch(rank: nextRank, input: input, origin: origin))
    nextRank += 1
  }

  /// Orders a failure among the inputs' values, as if it came from an input before them all.
  package func fail(with ending: End) { end(with: ending, rank: -1) }

  /// Refills the inputs, and returns the age of the oldest value that then waits.
  package func oldestOrder() throws(Halt) -> EventOrder? {
    try pollBranches(upTo: .refill)
    return ready.first?.key.key
  }

  package func poll(demand: Bool) throws(Halt) -> Event {
    // While there is demand no input is told that there is none, which would trim its burst.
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
    branch.input.context.onWake = { [weak self, weak branch] in
      if let self, let branch { self.schedule(branch) }
    }
    branches[branch.rank] = branch
    footprint += branch.origin?.footprint ?? 0
    schedule(branch)
  }

  private func remove(_ branch: Branch) {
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
    onActivity?(branch.rank)
    due.set(branch, key: Ranked(key: branch.held == nil ? .refill : .progress, rank: branch.rank))
  }

  private func pollBranches(upTo need: Need) throws(Halt) {
    while let (place, branch) = due.first, place.key <= need {
      due.remove(branch)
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
  /// Saves or restores it with the inputs that it was made with, of which an edit may have added or
  /// removed some at the end.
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

  /// Saves or restores it with inputs that were each made for a value. `subscribe` makes one again.
  package func transfer(_ archive: Archive, subscribe: (Item) -> Input) {
    var ranks = branches.keys.sorted()
    transferWithoutInputs(archive)
    archive.transfer(&ranks)
    for rank in ranks { transferInput(ranked: rank, archive) { $0.map(subscribe) } }
  }

  /// For a stage that transfers each input together with state of its own.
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

  /// An input that was not saved had finished, unless an edit has added it or renewed its source.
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

  /// Reads what `transferInput` saved. The value that was taken ahead still goes on.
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
