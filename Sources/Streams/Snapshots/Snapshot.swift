/// All that a run needs to go on in another process.
///
/// The bytes are the format's version, what the run is a run of, its state, and a checksum.
package struct Snapshot: Hashable, Sendable {
  /// Goes up whenever a stage changes what it transfers.
  package static let version = 1
  private static let checksumLength = 8

  package let bytes: [UInt8]

  /// Takes what was stored. It is checked when a run is restored from it.
  package init(bytes: [UInt8]) { self.bytes = bytes }

  init(identity: [UInt8], saving state: (Archive) -> Void) {
    let archive = Archive()
    _ = archive.exchange(UInt64(Self.version))
    _ = archive.exchange(Self.checksum(of: identity[...]))
    state(archive)
    bytes = archive.written + Self.checksum(of: archive.written[...])
  }

  func restore(identity: [UInt8], into state: (Archive) -> Void) throws(SnapshotError) {
    let content = bytes.dropLast(Self.checksumLength)
    guard Self.checksum(of: content).elementsEqual(bytes[content.endIndex...]) else {
      throw .damaged
    }
    let archive = Archive(restoring: content)
    let version = Int(clamping: archive.exchange(0))
    guard version == Self.version else { throw .unknownVersion(version) }
    guard archive.exchange([]) == Self.checksum(of: identity[...]) else { throw .mismatched }
    state(archive)
    guard !archive.isDamaged, archive.unread.isEmpty else { throw .damaged }
  }

  /// FNV-1a, because `Hasher` differs from one process to the next.
  private static func checksum(of bytes: ArraySlice<UInt8>) -> [UInt8] {
    let sum = bytes.reduce(0xcbf2_9ce4_8422_2325) { ($0 ^ UInt64($1)) &* 0x100_0000_01b3 }
    return (0..<checksumLength).map { UInt8(truncatingIfNeeded: sum >> (8 * $0)) }
  }
}

/// Why a run cannot be restored.
package enum SnapshotError: Error, Hashable {
  case damaged
  case unknownVersion(Int)
  /// It is of another definition, or of other arguments.
  case mismatched
}
