package import Core

/// What a record keeps of the values that a pipeline made it from.
///
/// It is one number, in memory and in every store. The low byte is the hops, which is all that the
/// first formats have, and the rest is the time.
package struct Provenance: Hashable, Sendable {
  /// That of a value which a client has published.
  package static let direct = Self(bits: 0)

  package let bits: UInt64

  package init(bits: UInt64) { self.bits = bits }

  package init(hops: Int, time: Timestamp? = nil) {
    let microseconds = time.map { UInt64(clamping: $0.microseconds) + 1 } ?? 0
    bits = min(microseconds, .max >> 8) << 8 | UInt64(UInt8(clamping: hops))
  }

  /// How many times pipelines have published it, or what it was made from.
  package var hops: Int { Int(bits & 0xff) }

  /// For a shared pipeline's result, when the latest of the values that went into it was published.
  package var time: Timestamp? {
    bits >> 8 == 0 ? nil : Timestamp(microseconds: Int(bits >> 8) - 1)
  }
}
