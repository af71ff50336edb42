package import Signals

/// An operator that turns each value into any number of values, there and then.
///
/// It knows nothing of demand or endings. `Transforming` adds those, the same for all, and
/// its caller pays the meter for reading the value once.
package protocol Transformer {
  /// What it holds, in bytes.
  var footprint: Int { get }

  /// Whether it remembers anything that a new one would not.
  var holdsState: Bool { get }

  /// True once it wants no more values. Upstream is then cancelled, and the stream finishes.
  var isFinished: Bool { get }

  /// Appends the results. If it throws, it has appended none, and its state is as it was.
  mutating func receive(_ item: Item, into results: inout [Item]) throws(Rejection)

  /// Saves or restores what it remembers of earlier values.
  mutating func transfer(_ archive: Archive)
}

extension Transformer {
  package var footprint: Int { 0 }
  package var isFinished: Bool { false }
}

/// A transformer whose results depend on no earlier value.
package protocol StatelessTransformer: Transformer {}

extension StatelessTransformer {
  package var holdsState: Bool { false }

  package func transfer(_ archive: Archive) {}
}

/// What becomes of the stream when a value cannot be transformed.
package enum Rejection: Error {
  /// The value is dropped with a warning.
  case skip(StreamError)
  case fail(StreamError)

  package var error: StreamError {
    switch self {
    case .skip(let error), .fail(let error): error
    }
  }
}
