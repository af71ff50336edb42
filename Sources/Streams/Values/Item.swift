package import JSON

/// A value on its way through a run.
package struct Item: Sendable {
  package var payload: Payload
  /// The event that produced it. Where several items wait, the oldest goes first.
  package var age: Age
  /// How many times pipelines have published it, or the value that it derives from.
  package var hops: Int

  /// The sequence of the publish that it derives from, or 0. After a failure, a source goes on there.
  package var sequence: UInt64

  package init(_ payload: Payload, age: Age, hops: Int = 0, sequence: UInt64 = 0) {
    self.sequence = sequence
    self.payload = payload
    self.age = age
    self.hops = hops
  }

  package var value: JSON { payload.value }
  package var encoded: [UInt8] { payload.encoded }
  package var footprint: Int { payload.footprint }

  /// An item derived from this one.
  package func replacing(_ payload: Payload) -> Item {
    Item(payload, age: age, hops: hops, sequence: sequence)
  }

  /// Makes it derive from the value on whose account its publisher was subscribed to.
  package mutating func inherit(from origin: Item) {
    hops = max(hops, origin.hops)
    sequence = origin.sequence
  }

  /// This item, released by a later event.
  package func released(at age: Age) -> Item {
    Item(payload, age: age, hops: hops, sequence: sequence)
  }
}

extension Item: Transferable {
  package static var blank: Self { Self(.blank, age: .blank) }

  package mutating func transfer(_ archive: Archive) {
    archive.transfer(&payload)
    archive.transfer(&age)
    archive.transfer(&hops)
    if archive.version >= 2 { archive.transfer(&sequence) }
  }
}
