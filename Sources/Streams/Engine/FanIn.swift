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
    case finished(Age)
  }

  final class Lane: HeapElement {
    let rank: Int
    let input: Input
    /// The value on whose account the input was subscribed to.
    let origin: Item?
    var held: Item?
    var hasEmitted = false
    var heapIndex: Int?

    init(rank: Int, input: Input, origin: Item?) {
      (self.rank, self.input, self.origin) = (rank, input, origin)
    }
  }

  /// A lane's place among those that hold a value, since an object can be in only one heap.
  private final class Holder: HeapElement {
    let lane: Lane
    var heapIndex: Int?

    init(_ lane: Lane) { self.lane = lane }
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
    case settle
  }

  /// Called with the rank of an input that has finished and has no value left.
  package var onRemoval: ((Int) -> Void)?
  /// Called with the rank of an input that becomes due.
  package var onActivity: ((Int) -> Void)?
  package private(set) var footprint = 0

  private(set) var lanes: [Int: Lane] = [:]
  /// The rank that the next input gets.
  package internal(set) var nextRank = 0
  /// The oldest event that ends the whole. It waits its turn like a value.
  var ending: End?
  var endingRank = 0
  var lastFinish: Age
  private let needsValueFromEach: Bool
  private var due = Heap<Ranked<Need>, Lane>()
  private var holders = Heap<Ranked<Age>, Holder>()

  /// With `needsValueFromEach`, an input that finishes with no value finishes the whole.
  package init(_ inputs: [Input] = [], needsValueFromEach: Bool = false, in context: Context) {
    self.needsValueFromEach = needsValueFromEach
    lastFinish = context.age
    for input in inputs { add(input) }
  }

  /// How many inputs are running or hold a value.
  package var count: Int { lanes.count }

  /// The values that it has taken ahead, oldest first.
  package var heldValues: [Item] {
    guard holders.count > 0 else { return [] }
    return lanes.values.compactMap { lane in lane.held.map { (item: $0, rank: lane.rank) } }
      .sorted { ($0.item.age, $0.rank) < ($1.item.age, $1.rank) }.map(\.item)
  }

  package func hasInput(ranked rank: Int) -> Bool { lanes[rank] != nil }

  /// Whether the input will be polled without anything further happening to it.
  package func isDue(inputRanked rank: Int) -> Bool { lanes[rank]?.heapIndex != nil }

  /// Adds an input. Its values have at least the hops of the `origin` that it was started for.
  package func add(_ input: Input, for origin: Item? = nil) {
    insert(Lane(rank: nextRank, input: input, origin: origin))
    nextRank += 1
  }

  /// Orders a failure among the inputs' values, as if it came from an input before them all.
  package func fail(with ending: End) { end(with: ending, rank: -1) }

  /// Refills the inputs, and returns the age of the oldest value that then waits.
  package func oldestAge() throws(Halt) -> Age? {
    try pollLanes(upTo: .refill)
    return holders.first?.key.key
  }

  package func poll(demand: Bool) throws(Halt) -> Event {
    // While there is demand no input is told that there is none, which would trim its burst.
    try pollLanes(upTo: demand ? .refill : .settle)
    if demand, let (place, oldest) = holders.first, endingPlace.map({ place <= $0 }) ?? true,
      let item = oldest.lane.held.take()
    {
      holders.remove(oldest)
      footprint -= item.footprint
      schedule(oldest.lane)
      return .value(item, rank: place.rank)
    }
    guard let ending else { return lanes.isEmpty ? .finished(lastFinish) : .pending }
    _ = try ending.poll()
    return .finished(ending.age)
  }

  func insert(_ lane: Lane) {
    lane.input.context.onWake = { [weak self, weak lane] in
      if let self, let lane { self.schedule(lane) }
    }
    lanes[lane.rank] = lane
    footprint += lane.origin?.footprint ?? 0
    schedule(lane)
  }

  func remove(_ lane: Lane) {
    due.remove(lane)
    lanes[lane.rank] = nil
    footprint -= lane.origin?.footprint ?? 0
  }

  func hold(_ item: Item, in lane: Lane) {
    holders.set(Holder(lane), key: Ranked(key: item.age, rank: lane.rank))
    footprint += item.footprint
    (lane.held, lane.hasEmitted) = (item, true)
    schedule(lane)
  }

  private var endingPlace: Ranked<Age>? { ending.map { Ranked(key: $0.age, rank: endingRank) } }

  private func schedule(_ lane: Lane) {
    onActivity?(lane.rank)
    due.set(lane, key: Ranked(key: lane.held == nil ? .refill : .settle, rank: lane.rank))
  }

  private func pollLanes(upTo need: Need) throws(Halt) {
    while let (place, lane) = due.first, place.key <= need {
      due.remove(lane)
      do {
        receive(try lane.input.poll(demand: lane.held == nil), from: lane)
      } catch {
        guard let ending = End(error) else {
          schedule(lane)
          throw error
        }
        end(with: ending, rank: lane.rank)
      }
    }
  }

  private func receive(_ poll: Poll, from lane: Lane) {
    switch poll {
    case .value(var item):
      if let origin = lane.origin { item.inherit(from: origin) }
      hold(item, in: lane)
    case .finished(let age) where lane.held == nil:
      remove(lane)
      lastFinish = max(lastFinish, age)
      if needsValueFromEach, !lane.hasEmitted { end(with: End(at: age), rank: lane.rank) }
      onRemoval?(lane.rank)
    case .finished, .pending: break
    }
  }

  private func end(with candidate: End, rank: Int) {
    guard endingPlace.map({ Ranked(key: candidate.age, rank: rank) < $0 }) ?? true else { return }
    (ending, endingRank) = (candidate, rank)
  }
}
