/// An operator that makes at most one value of a whole stream. `Reducing` runs it.
package protocol Reducer {
  /// What it holds, in bytes.
  var footprint: Int { get }

  /// Whether it remembers anything that a new one would not.
  var holdsState: Bool { get }

  /// What to emit if the stream ends now.
  var result: Payload? { get }

  /// True once no further value could change the result. Upstream is then cancelled.
  var isFinished: Bool { get }

  /// Takes in one value. If it throws, it must leave its state unchanged.
  mutating func add(_ item: Item) throws(Rejection)

  mutating func transfer(_ archive: Archive)
}

extension Reducer {
  package var footprint: Int { result?.footprint ?? 0 }
  package var isFinished: Bool { false }
}
