package import Core
package import JSON

/// A value on its way through a run.
package struct Item: Sendable {
  package var payload: Payload
  /// The event that produced it. Where several items wait, the oldest goes first.
  package var order: EventOrder
  /// When the latest of the values that it derives from was published, or else when it was produced.
  package var time: Timestamp
  /// How many times pipelines have published it, or the value that it derives from.
  package var hops: Int

  /// The sequence of the publish that it derives from, or 0. If the item causes a failure, a
  /// `retry` resumes its source after that publish.
  package var sequence: UInt64

  package init(
    _ payload: Payload, order: EventOrder, time: Timestamp, hops: Int = 0, sequence: UInt64 = 0
  ) {
    self.time = time
    self.sequence = sequence
    self.payload = payload
    self.order = order
    self.hops = hops
  }

  package var value: JSON { payload.value }
  package var encoded: [UInt8] { payload.encoded }
  package var footprint: Int { payload.footprint }

  /// An item with another value, and this one's order, time, hops and sequence.
  package func replacing(_ payload: Payload) -> Item {
    Item(payload, order: order, time: time, hops: hops, sequence: sequence)
  }

  /// Makes an inner publisher's item derive from `origin`, the value that the publisher was made
  /// for.
  package mutating func inherit(from origin: Item) {
    time = max(time, origin.time)
    hops = max(hops, origin.hops)
    sequence = origin.sequence
  }

  /// This item as emitted by a later event, such as the timer that it was waiting for.
  package func released(at order: EventOrder) -> Item {
    Item(payload, order: order, time: time, hops: hops, sequence: sequence)
  }
}

extension Item: Transferable {
  package static var blank: Self { Self(.blank, order: .blank, time: .earliest) }

  package mutating func transfer(_ archive: Archive) {
    archive.transfer(&payload)
    archive.transfer(&order)
    archive.transfer(&hops)
    if archive.version >= 2 { archive.transfer(&sequence) }
    archive.transfer(publishTime: &time)
  }
}

extension Archive {
  /// Saves or restores a value's time. Version 1 saved none, so its values get the time of the
  /// restore.
  package func transfer(publishTime time: inout Timestamp) {
    guard version >= 2 else {
      time = date
      return
    }
    let bits = exchange(UInt64(truncatingIfNeeded: time.microseconds))
    time.microseconds = Int(truncatingIfNeeded: bits)
  }
}
