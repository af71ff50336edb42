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

  private final class Lane: HeapElement {
    let rank: Int
    let input: Input
    let hops: Int
    let footprint: Int
    var isHolding = false
    var hasEmitted = false
    var heapIndex: Int?

    init(rank: Int, input: Input, hops: Int, footprint: Int) {
      (self.rank, self.input, self.hops, self.footprint) = (rank, input, hops, footprint)
    }
  }

  private final class Held: HeapElement {
    let item: Item
    let lane: Lane
    var heapIndex: Int?

    init(_ item: Item, from lane: Lane) { (self.item, self.lane) = (item, lane) }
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

  private let needsValueFromEach: Bool
  private var lanes: [Int: Lane] = [:]
  private var added = 0
  private var due = Heap<Ranked<Need>, Lane>()
  private var held = Heap<Ranked<Age>, Held>()
  /// The oldest event that ends the whole. It waits its turn like a value.
  private var ending: (place: Ranked<Age>, completion: Completion)?
  private var lastFinish: Age
  package private(set) var footprint = 0

  /// With `needsValueFromEach`, an input that finishes with no value finishes the whole.
  package init(_ inputs: [Input] = [], needsValueFromEach: Bool = false, in context: Context) {
    self.needsValueFromEach = needsValueFromEach
    lastFinish = context.age
    for input in inputs { add(input) }
  }

  /// How many inputs are running or hold a value.
  package var count: Int { lanes.count }

  /// Adds an input whose values have at least `hops`, and that keeps `footprint` bytes alive.
  package func add(_ input: Input, hops: Int = 0, footprint: Int = 0) {
    let lane = Lane(rank: added, input: input, hops: hops, footprint: footprint)
    input.context.onWake = { [weak self, weak lane] in
      if let self, let lane { self.schedule(lane) }
    }
    lanes[added] = lane
    added += 1
    self.footprint += footprint
    schedule(lane)
  }

  /// Orders a failure among the inputs' values, as if it came from an input before them all.
  package func fail(with error: StreamError, at age: Age) {
    end(with: .failure(error), at: Ranked(key: age, rank: -1))
  }

  /// Refills the inputs, and returns the age of the oldest value that then waits.
  package func oldestAge() throws(Halt) -> Age? {
    try pollLanes(upTo: .refill)
    return held.first?.key.key
  }

  package func poll(demand: Bool) throws(Halt) -> Event {
    // While there is demand no input is told that there is none, which would trim its burst.
    try pollLanes(upTo: demand ? .refill : .settle)
    if demand, let (place, oldest) = held.first, ending.map({ place <= $0.place }) ?? true {
      held.remove(oldest)
      footprint -= oldest.item.footprint
      oldest.lane.isHolding = false
      schedule(oldest.lane)
      return .value(oldest.item, rank: place.rank)
    }
    guard let ending else { return lanes.isEmpty ? .finished(lastFinish) : .pending }
    if case .failure(let error) = ending.completion { throw .failed(error, ending.place.key) }
    return .finished(ending.place.key)
  }

  private func schedule(_ lane: Lane) {
    due.set(lane, key: Ranked(key: lane.isHolding ? .settle : .refill, rank: lane.rank))
  }

  private func pollLanes(upTo need: Need) throws(Halt) {
    while let (place, lane) = due.first, place.key <= need {
      due.remove(lane)
      do {
        receive(try lane.input.poll(demand: !lane.isHolding), from: lane)
      } catch {
        guard case .failed(let failure, let age) = error else {
          schedule(lane)
          throw error
        }
        end(with: .failure(failure), at: Ranked(key: age, rank: lane.rank))
      }
    }
  }

  private func receive(_ poll: Poll, from lane: Lane) {
    switch poll {
    case .value(var item):
      item.hops = max(item.hops, lane.hops)
      held.set(Held(item, from: lane), key: Ranked(key: item.age, rank: lane.rank))
      footprint += item.footprint
      (lane.isHolding, lane.hasEmitted) = (true, true)
      schedule(lane)
    case .finished(let age) where !lane.isHolding:
      due.remove(lane)
      lanes[lane.rank] = nil
      footprint -= lane.footprint
      lastFinish = max(lastFinish, age)
      if needsValueFromEach, !lane.hasEmitted {
        end(with: .finished, at: Ranked(key: age, rank: lane.rank))
      }
    case .finished, .pending: break
    }
  }

  private func end(with completion: Completion, at place: Ranked<Age>) {
    if ending.map({ place < $0.place }) ?? true { ending = (place, completion) }
  }
}
