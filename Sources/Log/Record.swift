package import Core

/// A committed value.
package struct Record: Sendable {
  /// Minified JSON. It is empty only in a record whose value has to be read back from the store.
  package var bytes: [UInt8]
  /// How many values the subject had before this one.
  package let offset: Int
  /// Its place among everything that the store has committed. The first is 1.
  package let sequence: UInt64
  package let time: Timestamp
  /// How many times pipelines have published it, or what it was made from.
  package let hops: UInt8
}
