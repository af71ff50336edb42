import Core
package import Signals

/// All that a run needs to go on in another process, or under another definition.
///
/// It is a root, and parts that are stored apart. The root begins with the format's version. One part
/// is the outline of the definition, by which the saved stages are paired with those of another.
package struct Snapshot: Hashable, Sendable {
  /// By shelf and number. `nil` stands for a part that has gone.
  package typealias Parts = [Int: [Int: [UInt8]?]]

  /// The root or a part. As bytes it is the sites, the content and a CRC-32.
  struct Section {
    private static let checksumLength = 4

    var stagesWithState: Set<Int> = []
    var content: [UInt8] = []

    func encoded(after prefix: [UInt8] = []) -> [UInt8] {
      var bytes = prefix
      bytes.reserveCapacity(content.count + 16)
      bytes.append(varint: UInt64(stagesWithState.count))
      for stageID in stagesWithState.sorted() { bytes.append(varint: UInt64(stageID)) }
      bytes += content
      withUnsafeBytes(of: CRC32(of: bytes[...]).value.littleEndian) { bytes += $0 }
      return bytes
    }

    static func decoded(_ bytes: [UInt8], skipping prefixLength: Int = 0) -> Self? {
      var rest = bytes.dropLast(checksumLength)
      let isIntact = withUnsafeBytes(of: CRC32(of: rest).value.littleEndian) {
        $0.elementsEqual(bytes[rest.endIndex...])
      }
      rest = rest.dropFirst(prefixLength)
      guard isIntact, let count = rest.popVarint(), count <= rest.count else { return nil }
      let stageIDs = (0..<count).compactMap { _ in rest.popVarint().map { Int(clamping: $0) } }
      return Self(stagesWithState: Set(stageIDs), content: Array(rest))
    }
  }

  /// Goes up whenever a stage changes what it transfers. That stage goes on reading its earlier
  /// fields if `Archive.version` is earlier.
  package static let version = 2
  /// Shelves of stages are numbered from 1.
  static let outlinePartSet = 0

  package let bytes: [UInt8]
  /// To restore a run takes all of its parts, but `Run.saveChanges` gives only those that changed.
  package private(set) var parts: Parts
  /// The shelves that were in the last such snapshot, and have gone with all their parts.
  package internal(set) var droppedShelves: [Int] = []

  /// Takes what was stored. It is checked when a run is restored from it.
  package init(bytes: [UInt8], parts: Parts = [:]) {
    self.bytes = bytes
    self.parts = parts
  }

  init(into archive: Archive, outline: [UInt8]?, saving state: (Archive) -> Void) {
    bytes = archive.saveSection { state(archive) }.encoded(after: [UInt8(Self.version)])
    parts = archive.parts.contents
    if let outline { parts[Self.outlinePartSet] = [0: Section(content: outline).encoded()] }
  }

  /// `nil` if it is damaged, or of version 1, which can be restored only under its own definition.
  package var outline: [UInt8]? {
    guard version >= 2, let bytes = parts[Self.outlinePartSet]?[0] ?? nil else { return nil }
    return Section.decoded(bytes)?.content
  }

  /// The sites, in the outline, at which some stage holds state.
  package var stagesWithState: Set<Int> {
    let root = Section.decoded(bytes, skipping: 1)?.stagesWithState ?? []
    return parts.values.lazy.flatMap(\.values).reduce(into: root) { stageIDs, part in
      stageIDs.formUnion(part.flatMap { Section.decoded($0) }?.stagesWithState ?? [])
    }
  }

  package var version: Int { Int(bytes.first ?? 0) }

  /// - Parameter identity: What a snapshot of version 1 has to be of.
  func restore(identity: [UInt8], by pairing: StagePairing, into state: (Archive) -> Void)
    throws(SnapshotError)
  {
    let archive =
      version == 1 ? try openVersion1(identity: identity, by: pairing) : try open(by: pairing)
    state(archive)
    if let error = archive.refusal { throw .cannotSubscribe(error) }
    guard !archive.isDamaged, archive.isAtEnd else { throw .damaged }
  }

  private func open(by pairing: StagePairing) throws(SnapshotError) -> Archive {
    guard let root = Section.decoded(bytes, skipping: 1) else { throw .damaged }
    guard version == Self.version else { throw .unknownVersion(version) }
    let parts = parts.mapValues { $0.mapValues { $0.flatMap { Section.decoded($0)?.content } } }
    return Archive(restoring: root.content[...], parts: parts, version: version, pairing: pairing)
  }

  /// Its root has a hash of the identity after the version. It and each part end with their FNV-1a.
  private func openVersion1(identity: [UInt8], by pairing: StagePairing) throws(SnapshotError)
    -> Archive
  {
    func hash(_ bytes: ArraySlice<UInt8>) -> [UInt8] {
      withUnsafeBytes(of: Checksum(of: bytes).value.littleEndian) { Array($0) }
    }
    func decoded(_ bytes: [UInt8]) -> [UInt8]? {
      let content = bytes.dropLast(MemoryLayout<UInt64>.size)
      return hash(content).elementsEqual(bytes[content.endIndex...]) ? Array(content) : nil
    }
    guard let content = decoded(bytes) else { throw .damaged }
    let archive = Archive(
      restoring: content.dropFirst(),
      parts: parts.mapValues { $0.mapValues { $0.flatMap(decoded) } }, version: 1, pairing: pairing)
    guard archive.exchange([]) == hash(identity[...]) else { throw .mismatched }
    return archive
  }
}

/// Why a run cannot be restored.
package enum SnapshotError: Error, Hashable {
  case damaged
  case unknownVersion(Int)
  /// It is of version 1, and of another definition or other arguments.
  case mismatched
  /// A stage with state at or before it fails as it is subscribed to, or that state has no place.
  case cannotSubscribe(StreamError)
}
