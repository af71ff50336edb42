package import Signals

/// An operator that turns each value into any number of values at once, such as `map` or `filter`.
///
/// It knows nothing of demand or endings: `Transforming` handles those. Its caller charges the
/// meter for reading the value once.
package protocol Transformer {
  /// What it holds, in bytes. This and `isFinished` are mutating for the reason that
  /// `Operator.footprint` gives.
  var footprint: Int { mutating get }

  /// Whether it remembers anything that a new one would not.
  var holdsState: Bool { get }

  /// True once it wants no more values. Upstream is then cancelled, and the stream finishes.
  var isFinished: Bool { mutating get }

  /// Returns `true` if it has replaced the value with its only result, which saves copying the item.
  /// Otherwise it has appended the results, if there are any.
  ///
  /// If it throws, it must append none, and leave the value and its own state unchanged.
  mutating func receive(_ item: inout Item, into results: inout [Item]) throws(Rejection) -> Bool

  /// Adds the memory that `receive` uses for each value.
  mutating func addMemory(to list: inout PrefetchList)

  /// Saves or restores what it remembers of earlier values.
  mutating func transfer(_ archive: Archive)
}

extension Transformer {
  package var footprint: Int { 0 }
  package var isFinished: Bool { false }
  package mutating func addMemory(to list: inout PrefetchList) { list.add(boxOf: &self) }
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
  /// The stream fails. A durable run skips the value instead, unless a handler stands downstream.
  case fail(StreamError)

  package var error: StreamError {
    switch self {
    case .skip(let error), .fail(let error): error
    }
  }
}
