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

    var sitesWithState: Set<Int> = []
    var content: [UInt8] = []

    func sealed(after prefix: [UInt8] = []) -> [UInt8] {
      var bytes = prefix
      bytes.reserveCapacity(content.count + 16)
      bytes.append(varint: UInt64(sitesWithState.count))
      for site in sitesWithState.sorted() { bytes.append(varint: UInt64(site)) }
      bytes += content
      withUnsafeBytes(of: CRC32(of: bytes[...]).value.littleEndian) { bytes += $0 }
      return bytes
    }

    static func unsealed(_ bytes: [UInt8], skipping prefixLength: Int = 0) -> Self? {
      var rest = bytes.dropLast(checksumLength)
      let isSound = withUnsafeBytes(of: CRC32(of: rest).value.littleEndian) {
        $0.elementsEqual(bytes[rest.endIndex...])
      }
      rest = rest.dropFirst(prefixLength)
      guard isSound, let count = rest.popVarint(), count <= rest.count else { return nil }
      let sites = (0..<count).compactMap { _ in rest.popVarint().map { Int(clamping: $0) } }
      return Self(sitesWithState: Set(sites), content: Array(rest))
    }
  }

  /// Goes up whenever a stage changes what it transfers. That stage goes on reading its earlier
  /// fields if `Archive.version` is earlier.
  package static let version = 2
  /// Shelves of stages are numbered from 1.
  static let outlineShelf = 0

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
    bytes = archive.detached { state(archive) }.sealed(after: [UInt8(Self.version)])
    parts = archive.parts
    if let outline { parts[Self.outlineShelf] = [0: Section(content: outline).sealed()] }
  }

  /// `nil` if it is damaged, or of version 1, which can be restored only under its own definition.
  package var outline: [UInt8]? {
    guard version >= 2, let bytes = parts[Self.outlineShelf]?[0] ?? nil else { return nil }
    return Section.unsealed(bytes)?.content
  }

  /// The sites, in the outline, at which some stage holds state.
  package var sitesWithState: Set<Int> {
    let root = Section.unsealed(bytes, skipping: 1)?.sitesWithState ?? []
    return parts.values.lazy.flatMap(\.values).reduce(into: root) { sites, part in
      sites.formUnion(part.flatMap { Section.unsealed($0) }?.sitesWithState ?? [])
    }
  }

  package var version: Int { Int(bytes.first ?? 0) }

  /// - Parameter identity: What a snapshot of version 1 has to be of.
  func restore(identity: [UInt8], by pairing: StagePairing, into state: (Archive) -> Void)
    throws(SnapshotError)
  {
    let archive = version == 1 ? try openVersion1(identity: identity) : try open()
    archive.pairing = pairing
    state(archive)
    if let error = archive.refusal { throw .cannotSubscribe(error) }
    guard !archive.isDamaged, archive.unread.isEmpty else { throw .damaged }
  }

  private func open() throws(SnapshotError) -> Archive {
    guard let root = Section.unsealed(bytes, skipping: 1) else { throw .damaged }
    guard version == Self.version else { throw .unknownVersion(version) }
    let parts = parts.mapValues { $0.mapValues { $0.flatMap { Section.unsealed($0)?.content } } }
    return Archive(restoring: root.content[...], parts: parts)
  }

  /// Its root has a hash of the identity after the version. It and each part end with their FNV-1a.
  private func openVersion1(identity: [UInt8]) throws(SnapshotError) -> Archive {
    func hash(_ bytes: ArraySlice<UInt8>) -> [UInt8] {
      withUnsafeBytes(of: Checksum(of: bytes).value.littleEndian) { Array($0) }
    }
    func unsealed(_ bytes: [UInt8]) -> [UInt8]? {
      let content = bytes.dropLast(MemoryLayout<UInt64>.size)
      return hash(content).elementsEqual(bytes[content.endIndex...]) ? Array(content) : nil
    }
    guard let content = unsealed(bytes) else { throw .damaged }
    let archive = Archive(
      restoring: content.dropFirst(),
      parts: parts.mapValues { $0.mapValues { $0.flatMap(unsealed) } })
    archive.version = 1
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
