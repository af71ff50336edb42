/// An operator that turns each value into any number of values, there and then.
///
/// It knows nothing of demand or endings. `Transforming` adds those, the same for all, and
/// its caller pays the meter for reading the value once.
package protocol Transformer {
  /// What it holds, in bytes.
  var footprint: Int { get }

  /// Appends the results. If it throws, it has appended none, and its state is as it was.
  mutating func receive(_ item: Item, into results: inout [Item]) throws(Rejection)
}

extension Transformer {
  package var footprint: Int { 0 }
}

/// What becomes of the stream when a value cannot be transformed.
package enum Rejection: Error {
  /// The value is dropped with a warning.
  case skip(StreamError)
  case fail(StreamError)
}
