/// Values on their way into a log: validated, minified JSON texts, packed end to end.
@usableFromInline
package struct ValueBatch: RandomAccessCollection, Hashable, Sendable {
  @usableFromInline package private(set) var bytes: [UInt8] = []
  /// Where the values after the first begin, so that a lone value costs one allocation.
  @usableFromInline private(set) var boundaries: [Int] = []

  package init() {}

  package init(_ value: [UInt8]) { bytes = value }

  package init(_ values: some Sequence<ArraySlice<UInt8>>) {
    for value in values { append { $0.append(contentsOf: value) } }
  }

  @inlinable package var startIndex: Int { 0 }
  @inlinable package var endIndex: Int { bytes.isEmpty ? 0 : boundaries.count + 1 }
  // `Collection` has defaults for these two, but other targets could not inline them.
  @inlinable package var count: Int { endIndex }
  @inlinable package var isEmpty: Bool { bytes.isEmpty }

  @inlinable package subscript(index: Int) -> ArraySlice<UInt8> {
    bytes[size(ofFirst: index)..<size(ofFirst: index + 1)]
  }

  /// The length in bytes of one value.
  @inlinable package func size(at index: Int) -> Int {
    size(ofFirst: index + 1) - size(ofFirst: index)
  }

  /// Copies the values at these indices into a batch of their own.
  package func part(at indices: Range<Int>) -> Self {
    guard indices.count < count else { return self }
    guard !indices.isEmpty else { return Self() }
    let start = size(ofFirst: indices.lowerBound)
    var part = Self(Array(bytes[start..<size(ofFirst: indices.upperBound)]))
    part.boundaries = boundaries[indices.dropLast()].map { $0 - start }
    return part
  }

  /// The length in bytes of the first `count` values together.
  @inlinable package func size(ofFirst count: Int) -> Int {
    count == 0 ? 0 : count <= boundaries.count ? boundaries[count - 1] : bytes.count
  }

  package mutating func reserveCapacity(bytes count: Int) { bytes.reserveCapacity(count) }

  /// Adds the value that `write` appends. If it throws or appends nothing, nothing is added.
  @inline(__always)
  package mutating func append<Failure>(
    _ write: (inout [UInt8]) throws(Failure) -> Void
  ) throws(Failure) {
    let start = bytes.count
    do {
      try write(&bytes)
    } catch {
      bytes.removeSubrange(start...)
      throw error
    }
    if start > 0, bytes.count > start { boundaries.append(start) }
  }
}
