import Core
package import Signals

/// All that a run needs to continue in another process, or under an edited definition.
///
/// It is an immutable value that any thread may hold. It consists of a root, `bytes`, and of
/// `parts` that are stored separately so that unchanged ones need not be written again. One part is
/// the outline of the definition, by which saved stages are paired with those of an edited one.
///
/// The root begins with the format's version, and the root and each part end with a checksum.
/// Stored bytes are not trusted: restoring from damaged ones throws, and never traps.
package struct Snapshot: Hashable, Sendable {
  /// Parts by the number of their `PartSet`, and then by their own. `nil` marks a removed part.
  package typealias Parts = [Int: [Int: [UInt8]?]]

  /// The root or one part. It is encoded as the ids of the stages with state, the content and a
  /// CRC-32.
  struct Section {
    private static let checksumLength = 4

    /// The ids, as in the outline, of the stages that hold state.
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

  /// The version that is written. Raise it whenever a stage changes what it transfers, and have
  /// that stage still read its old fields when `Archive.version` is lower.
  package static let version = 2
  /// The outline is the only part of set 0. The stages' sets are numbered from 1.
  static let outlinePartSet = 0

  /// The root.
  package let bytes: [UInt8]
  /// Restoring needs all the parts, but `Run.saveChanges` returns only those that have changed.
  /// Whoever stores snapshots has to merge them into those of the same run's earlier ones.
  package private(set) var parts: Parts
  /// The part sets that the previous `Run.saveChanges` had and this one lacks. All their parts are
  /// to be deleted.
  package private(set) var droppedPartSets: [Int] = []

  /// Takes what was stored. It is checked when a run is restored from it.
  package init(bytes: [UInt8], parts: Parts = [:], droppedPartSets: [Int] = []) {
    self.droppedPartSets = droppedPartSets
    self.bytes = bytes
    self.parts = parts
  }

  init(
    into archive: Archive, outline: [UInt8]?, largeValues: inout LargeValues,
    saving state: (Archive) -> Void
  ) {
    bytes = archive.saveSection(after: [UInt8(Self.version)], largeValues: &largeValues) {
      state(archive)
    }
    parts = archive.parts
    droppedPartSets = archive.registry?.takeDropped() ?? []
    if let outline { parts[Self.outlinePartSet] = [0: Section(content: outline).encoded()] }
  }

  /// The encoded shape of the definition. It is `nil` if it is damaged, and in version 1, which can
  /// be restored only under an unchanged definition.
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

  /// The version that this snapshot was written in.
  package var version: Int { Int(bytes.first ?? 0) }

  /// Opens the snapshot, has `state` read it, and checks that all of it was read and made sense.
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

  /// In version 1 the root has a hash of `identity` after the version, and the checksums are
  /// FNV-1a.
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
  /// State would be lost: subscribing failed at or downstream of a stage that holds some, or the
  /// new definition has no stage to take it over.
  case cannotSubscribe(StreamError)
}
