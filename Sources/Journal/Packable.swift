import Core

/// What can stand in a journal or a snapshot. Any change to a conformance is a new format.
package protocol Packable {
  func pack(into packer: inout Packer)
  init(from unpacker: inout Unpacker) throws
}

/// Encodes `Packable` values, one after another, without names or types.
package struct Packer {
  package private(set) var bytes: [UInt8] = []

  package init() {}

  package static func pack<each Value: Packable>(_ values: repeat each Value) -> [UInt8] {
    var packer = Self()
    packer.put(repeat each values)
    return packer.bytes
  }

  package mutating func put<each Value: Packable>(_ values: repeat each Value) {
    for value in repeat each values { value.pack(into: &self) }
  }

  package mutating func put(number: UInt64) { bytes.append(varint: number) }

  package mutating func put(blob: some Collection<UInt8>) {
    put(number: UInt64(blob.count))
    bytes += blob
  }

  /// Adds what another packer made.
  package mutating func put(packed: [UInt8]) { bytes += packed }
}

/// Decodes what a `Packer` made. It trusts nothing: damaged bytes throw, and never trap.
package struct Unpacker {
  /// The bytes are not what a `Packer` would have made.
  package struct Damage: Error, CustomStringConvertible {
    package let description = "it is damaged, or was not written by Weir"

    package init() {}
  }

  private var rest: ArraySlice<UInt8>

  package init(_ bytes: [UInt8]) { rest = bytes[...] }

  package var isAtEnd: Bool { rest.isEmpty }

  package mutating func take<Value: Packable>(_: Value.Type = Value.self) throws -> Value {
    try Value(from: &self)
  }

  package mutating func number() throws -> UInt64 { try Self.require(rest.popVarint()) }

  /// A count of things that follow, each of which takes at least a byte.
  package mutating func count() throws -> Int {
    let count = try number()
    guard count <= rest.count else { throw Damage() }
    return Int(count)
  }

  package mutating func blob() throws -> ArraySlice<UInt8> {
    let count = try count()
    defer { rest = rest.dropFirst(count) }
    return rest.prefix(count)
  }

  package static func require<Value>(_ value: Value?) throws -> Value {
    guard let value else { throw Damage() }
    return value
  }
}

/// Bytes that are packed as they are, rather than as an array of numbers.
package struct Blob: Packable, Sendable {
  package let bytes: [UInt8]

  package init(_ bytes: [UInt8]) { self.bytes = bytes }
  package init(from unpacker: inout Unpacker) throws { bytes = Array(try unpacker.blob()) }
  package func pack(into packer: inout Packer) { packer.put(blob: bytes) }
}

extension UInt64: Packable {
  package init(from unpacker: inout Unpacker) throws { self = try unpacker.number() }
  package func pack(into packer: inout Packer) { packer.put(number: self) }
}

extension Int: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self.init(truncatingIfNeeded: try unpacker.number())
  }

  package func pack(into packer: inout Packer) {
    packer.put(number: UInt64(truncatingIfNeeded: self))
  }
}

extension Bool: Packable {
  package init(from unpacker: inout Unpacker) throws { self = try unpacker.number() != 0 }
  package func pack(into packer: inout Packer) { packer.put(number: self ? 1 : 0) }
}

extension String: Packable {
  package init(from unpacker: inout Unpacker) throws { self.init(utf8: try unpacker.blob()) }
  package func pack(into packer: inout Packer) { packer.put(blob: utf8) }
}

extension Optional: Packable where Wrapped: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self = try unpacker.take(Bool.self) ? try unpacker.take(Wrapped.self) : nil
  }

  package func pack(into packer: inout Packer) {
    packer.put(self != nil)
    self?.pack(into: &packer)
  }
}

extension Array: Packable where Element: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self = try (0..<unpacker.count()).map { _ in try unpacker.take() }
  }

  package func pack(into packer: inout Packer) {
    packer.put(count)
    for element in self { element.pack(into: &packer) }
  }
}

extension Dictionary: Packable where Key: Packable & Comparable, Value: Packable {
  package init(from unpacker: inout Unpacker) throws {
    let pairs: [(Key, Value)] = try (0..<unpacker.count()).map { _ in
      (try unpacker.take(), try unpacker.take())
    }
    self.init(pairs) { $1 }
  }

  /// In order, so that equal states are equal bytes.
  package func pack(into packer: inout Packer) {
    packer.put(count)
    for (key, value) in sorted(by: { $0.key < $1.key }) { packer.put(key, value) }
  }
}

extension Range<UInt64>: Packable {
  package init(from unpacker: inout Unpacker) throws {
    let first = try unpacker.number()
    let (end, overflows) = first.addingReportingOverflow(try unpacker.number())
    guard !overflows else { throw Unpacker.Damage() }
    self = first..<end
  }

  package func pack(into packer: inout Packer) { packer.put(lowerBound, upperBound - lowerBound) }
}
