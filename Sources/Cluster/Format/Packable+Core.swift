package import Core
package import Journal

extension Name: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self = try Unpacker.require(Name.stored(unpacker.take()))
  }

  package func pack(into packer: inout Packer) { packer.put(description) }
}

extension NamePattern: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self = try Unpacker.require(NamePattern(unpacker.take(String.self)))
  }

  package func pack(into packer: inout Packer) { packer.put(description) }
}

extension Interval: Packable {
  package init(from unpacker: inout Unpacker) throws { self.init(nanoseconds: try unpacker.take()) }
  package func pack(into packer: inout Packer) { packer.put(nanoseconds) }
}

extension Timestamp: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self.init(microseconds: try unpacker.take())
  }
  package func pack(into packer: inout Packer) { packer.put(microseconds) }
}

extension ValueBatch: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self.init(try (0..<unpacker.count()).map { _ in try unpacker.blob() })
  }

  package func pack(into packer: inout Packer) {
    packer.put(count)
    for value in self { packer.put(blob: value) }
  }
}

extension Epoch: Packable {
  package init(from unpacker: inout Unpacker) throws { self.init(bits: try unpacker.number()) }
  package func pack(into packer: inout Packer) { packer.put(value) }
}

/// A cluster's subjects are all durable.
extension SubjectSettings: Packable {
  /// These are added to the tag of the kind. Journal format 1 has none of them.
  private static let blockFlag = 4
  private static let typeOrVerifyFlag = 8
  private static let presenceFlag = 16

  package init(from unpacker: inout Unpacker) throws {
    self.init()
    let tag = try unpacker.take(Int.self)
    if tag & Self.blockFlag != 0 { whenFull = .block }
    hasPresence = tag & Self.presenceFlag != 0
    kind =
      switch tag & ~(Self.blockFlag | Self.typeOrVerifyFlag | Self.presenceFlag) {
      case 0: .passthrough
      case 1: .currentValue(initial: try unpacker.take(Blob?.self)?.bytes)
      case 2: .replay(count: max(0, try unpacker.take()))
      case 3: .future
      default: throw Unpacker.Damage()
      }
    retention.values = max(1, try unpacker.take())
    retention.bytes = max(1, try unpacker.take())
    retention.age = try unpacker.take()
    expire = try unpacker.take()
    guard tag & Self.typeOrVerifyFlag != 0 else { return }
    type = try unpacker.take(Blob?.self)?.bytes
    verify = try unpacker.take(Blob?.self)?.bytes
  }

  package func pack(into packer: inout Packer) {
    let hasTypeOrVerify = type != nil || verify != nil
    let flag =
      (whenFull.blocks ? Self.blockFlag : 0) | (hasTypeOrVerify ? Self.typeOrVerifyFlag : 0)
      | (hasPresence ? Self.presenceFlag : 0)
    switch kind {
    case .passthrough: packer.put(0 | flag)
    case .currentValue(let initial): packer.put(1 | flag, initial.map(Blob.init))
    case .replay(let count): packer.put(2 | flag, count)
    case .future: packer.put(3 | flag)
    }
    packer.put(retention.values, retention.bytes, retention.age, expire)
    if hasTypeOrVerify { packer.put(type.map(Blob.init), verify.map(Blob.init)) }
  }
}
