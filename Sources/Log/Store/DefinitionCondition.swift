package import Core

/// What has to be true of a definition for a change to it to go ahead.
package enum DefinitionCondition: Hashable, Sendable {
  case absent
  case present
  case unchanged(digest: UInt64)

  /// `digest` is that of the definition now, or `nil` if there is none.
  package func holds(for digest: UInt64?) -> Bool {
    switch self {
    case .absent: digest == nil
    case .present: digest != nil
    case .unchanged(let expected): digest == expected
    }
  }
}

extension DefinitionCondition: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: .absent
      case 1: .present
      case 2: try .unchanged(digest: unpacker.take())
      default: throw Unpacker.Damage()
      }
  }

  package func pack(into packer: inout Packer) {
    switch self {
    case .absent: packer.put(0)
    case .present: packer.put(1)
    case .unchanged(let digest): packer.put(2, digest)
    }
  }
}

extension SubjectSettings {
  /// The same on every node, and after a restart.
  package var digest: UInt64 {
    var packer = Packer()
    packer.put(self)
    return Checksum(of: packer.bytes[...]).value
  }
}
