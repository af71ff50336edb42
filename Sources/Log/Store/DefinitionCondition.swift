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

extension SubjectSettings {
  /// Changes with any setting. It is the same on every node, and after a restart.
  package var digest: UInt64 {
    var checksum = Checksum()
    switch kind {
    case .passthrough: checksum.add(0)
    case .currentValue(let initial):
      checksum.add(1)
      checksum.add(ArraySlice(initial ?? []))
    case .replay(let count):
      checksum.add(2)
      checksum.add(UInt64(count))
    case .future: checksum.add(3)
    }
    let numbers = [
      retention.values, retention.bytes, retention.age?.nanoseconds ?? -1,
      expire?.nanoseconds ?? -1, whenFull.blocks ? 1 : 0, isDurable ? 1 : 0,
    ]
    for number in numbers { checksum.add(UInt64(truncatingIfNeeded: number)) }
    for case (let tag, let json?) in [(1, type), (2, verify)] as [(UInt64, [UInt8]?)] {
      checksum.add(tag)
      checksum.add(json[...])
    }
    if hasPresence { checksum.add(3) }
    return checksum.value
  }
}
