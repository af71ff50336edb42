import Core

/// All that a run needs to go on in another process.
///
/// The bytes are the format's version, what the run is a run of, its state, and a checksum.
/// Each part ends with a checksum too.
package struct Snapshot: Hashable, Sendable {
  /// By shelf and number. `nil` stands for a part that has gone.
  package typealias Parts = [Int: [Int: [UInt8]?]]

  /// Goes up whenever a stage changes what it transfers. That stage goes on reading its earlier
  /// fields if `Archive.version` is earlier.
  package static let version = 1
  private static let checksumLength = 8

  package let bytes: [UInt8]
  /// To restore a run takes all of its parts, but `Run.saveChanges` gives only those that changed.
  package private(set) var parts: Parts
  /// The shelves that were in the last such snapshot, and have gone with all their parts.
  package internal(set) var droppedShelves: [Int] = []

  /// Takes what was stored. It is checked when a run is restored from it.
  package init(bytes: [UInt8], parts: Parts = [:]) { (self.bytes, self.parts) = (bytes, parts) }

  init(identity: [UInt8], into archive: Archive, saving state: (Archive) -> Void) {
    _ = archive.exchange(UInt64(Self.version))
    _ = archive.exchange(Self.checksum(of: identity[...]))
    state(archive)
    bytes = Self.sealed(archive.written)
    parts = archive.parts.mapValues { $0.mapValues { $0.map(Self.sealed) } }
  }

  func restore(identity: [UInt8], into state: (Archive) -> Void) throws(SnapshotError) {
    guard let content = Self.unsealed(bytes) else { throw .damaged }
    let archive = Archive(
      restoring: content[...], parts: parts.mapValues { $0.mapValues { $0.flatMap(Self.unsealed) } }
    )
    archive.version = Int(clamping: archive.exchange(0))
    guard (1...Self.version).contains(archive.version) else {
      throw .unknownVersion(archive.version)
    }
    guard archive.exchange([]) == Self.checksum(of: identity[...]) else { throw .mismatched }
    state(archive)
    guard !archive.isDamaged, archive.unread.isEmpty else { throw .damaged }
  }

  private static func sealed(_ content: [UInt8]) -> [UInt8] { content + checksum(of: content[...]) }

  private static func unsealed(_ bytes: [UInt8]) -> [UInt8]? {
    let content = bytes.dropLast(checksumLength)
    return checksum(of: content).elementsEqual(bytes[content.endIndex...]) ? Array(content) : nil
  }

  private static func checksum(of bytes: ArraySlice<UInt8>) -> [UInt8] {
    let sum = Checksum(of: bytes).value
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
