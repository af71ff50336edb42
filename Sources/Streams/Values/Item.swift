package import JSON

/// A value on its way through a run.
package struct Item: Sendable {
  package var payload: Payload
  /// The event that produced it. Where several items wait, the oldest goes first.
  package var age: Age
  /// How many times pipelines have published it, or the value that it derives from.
  package var hops: Int

  package init(_ payload: Payload, age: Age, hops: Int = 0) {
    self.payload = payload
    self.age = age
    self.hops = hops
  }

  package var value: JSON { payload.value }
  package var encoded: [UInt8] { payload.encoded }
  package var footprint: Int { payload.footprint }

  /// An item derived from this one.
  package func replacing(_ payload: Payload) -> Item { Item(payload, age: age, hops: hops) }

  /// This item, released by a later event.
  package func released(at age: Age) -> Item { Item(payload, age: age, hops: hops) }
}

extension Item: Transferable {
  package static var blank: Self { Self(.blank, age: .blank) }

  package mutating func transfer(_ archive: Archive) {
    archive.transfer(&payload)
    archive.transfer(&age)
    archive.transfer(&hops)
  }
}
