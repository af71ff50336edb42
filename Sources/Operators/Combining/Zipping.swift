import Core
import Streams

/// A running `zip`. It takes one value ahead from each input, even without demand.
struct Zipping: Operator {
  private let inputs: [Input]
  private var held: [Item?]
  private var lastEvent: EventOrder
  private(set) var footprint = 0

  init(_ inputs: [Input], in context: Context) {
    self.inputs = inputs
    held = inputs.map { _ in nil }
    lastEvent = context.order
  }

  var holdsState: Bool { held.contains { $0 != nil } }

  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    guard !inputs.isEmpty else { return .finished(lastEvent) }
    while true {
      // `ends` can be a local: after a yield, each input that has ended reports that again.
      var ends = [End?](repeating: nil, count: inputs.count)
      for index in inputs.indices where held[index] == nil {
        ends[index] = try pollInput(at: index)
      }
      let orders = held.compactMap { $0?.order }
      let due = demand && orders.count == inputs.count ? orders.max() : nil
      // An input that had to wait for the others may have failed before their values came.
      for index in inputs.indices {
        guard let order = held[index]?.order, due.map({ order < $0 }) ?? true else { continue }
        ends[index] = try pollInput(at: index)
      }
      context.meter.spend(steps: inputs.count)
      let end = ends.lazy.compactMap { $0 }.min { $0.order < $1.order }
      if let due, due <= end?.order ?? due {
        if let array = try takeArray(at: due, in: context) { return .value(array) }
      } else if let end {
        return end.failure == nil ? .finished(max(end.order, lastEvent)) : try end.poll()
      } else {
        return .pending
      }
    }
  }

  mutating func transfer(_ archive: Archive, in context: Context) {
    // An edit may have changed how many inputs there are.
    let count = archive.version >= 2 ? archive.exchange(count: inputs.count) : inputs.count
    for index in 0..<min(count, inputs.count) {
      archive.transfer(inputs[index])
      archive.transfer(&held[index])
    }
    for _ in inputs.count..<max(count, inputs.count) {
      var removedInput: Input?
      var removedValue: Item?
      archive.transfer(&removedInput)
      archive.transfer(&removedValue)
    }
    for added in inputs.dropFirst(count) { archive.start(added) }
    archive.transfer(&lastEvent)
    footprint = held.reduce(0) { $0 + ($1?.footprint ?? 0) }
  }

  /// Polls an input, with demand if it holds no value. Returns its ending if that ends the `zip`.
  private mutating func pollInput(at index: Int) throws(Halt) -> End? {
    do {
      switch try inputs[index].poll(demand: held[index] == nil) {
      case .value(let item):
        held[index] = item
        footprint += item.footprint
      case .finished(let order) where held[index] == nil: return End(at: order)
      case .finished, .pending: break
      }
      return nil
    } catch {
      guard let ending = End(error) else { throw error }
      return ending
    }
  }

  private mutating func takeArray(at order: EventOrder, in context: Context) throws(Halt) -> Item? {
    let items = held.indices.compactMap { held[$0].take() }
    footprint = 0
    lastEvent = order
    do {
      let hops = items.lazy.map(\.hops).max() ?? 0
      let sequence = items.lazy.map(\.sequence).max() ?? 0
      let array = try context.array(of: items.lazy.map(\.payload))
      let time = items.lazy.map(\.time).max() ?? context.date
      return Item(array, order: order, time: time, hops: hops, sequence: sequence)
    } catch {
      try context.reject(items[0].released(at: order), as: error)
      return nil
    }
  }
}
