import Core
import Signals
import Streams

/// Emits fixed values on demand, and then ends. They all have the subscription's `EventOrder`.
struct Playback: Operator {
  private var values: ArraySlice<Payload>
  private let failure: StreamError?
  private var order: EventOrder
  private var time: Timestamp
  let footprint: Int

  init(
    _ values: Computed<[Payload]>, failure: Computed<StreamError>? = nil, in scope: Scope,
    context: Context
  ) throws(StreamError) {
    self.values = try values.value(in: scope)[...]
    self.failure = try failure?.value(in: scope)
    order = scope.start ?? context.order
    time = scope.outerTime ?? context.date
    // Constants belong to the definition, and all its runs share them.
    footprint = values.constant == nil ? self.values.reduce(0) { $0 + $1.footprint } : 0
  }

  var holdsState: Bool { false }

  mutating func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    if demand, let value = values.popFirst() {
      return .value(Item(value, order: order, time: time))
    }
    guard values.isEmpty else { return .pending }
    if let failure { throw .failed(failure, order) }
    return .finished(order)
  }

  mutating func transfer(_ archive: Archive, in context: Context) {
    var played = values.startIndex
    archive.transfer(&played)
    archive.transfer(&order)
    archive.transfer(publishTime: &time)
    archive.require(played >= 0)
    // Version 1 saved how many were left.
    if archive.version < 2 { played = values.endIndex - max(0, played) }
    values = values.dropFirst(max(0, played - values.startIndex))
  }
}

extension Kind<Computed<[Payload]>> {
  static let values = Self(.array(of: .value), read: Template.payloads)
}
