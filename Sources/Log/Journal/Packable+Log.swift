import Core
import JSON
import Signals

extension Mark: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(
      offset: unpacker.take(), bytes: unpacker.take(), sequence: unpacker.take(),
      time: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(offset, bytes, sequence, time) }
}

extension Ending: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: .finished
      case 1: .failed(error: Array(try unpacker.blob()))
      case 2: .deleted
      default: throw Unpacker.Damage()
      }
  }

  package func pack(into packer: inout Packer) {
    switch self {
    case .finished: packer.put(0)
    case .failed(let error): packer.put(1, Blob(error))
    case .deleted: packer.put(2)
    }
  }
}

extension Signal: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0:
        try .warning(
          StreamError(normalizing: JSON(minified: Array(unpacker.blob()))),
          suppressed: unpacker.take())
      case 1: try .gap(missed: unpacker.take(), subject: unpacker.take())
      case 2: try .reset(ResetReason(stored: unpacker.take()))
      default: throw Unpacker.Damage()
      }
  }

  package func pack(into packer: inout Packer) {
    switch self {
    case .warning(let error, let suppressed): packer.put(0, Blob(error.json.encoded), suppressed)
    case .gap(let missed, let subject): packer.put(1, missed, subject)
    case .reset(let reason): packer.put(2, reason.rawValue)
    case .completion: preconditionFailure("A log stores its completion as its ending")
    }
  }
}

extension StoredSignal: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(unpacker.take(), offset: unpacker.take(), sequence: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(signal, offset, sequence) }
}

extension Tombstone: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(
      name: unpacker.take(), sequence: unpacker.take(), deletionSequence: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(name, sequence, deletionSequence) }
}

extension IdempotencyKey: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(unpacker.take(), digest: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(text, digest) }
}

extension Fence: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(pipeline: unpacker.take(), term: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(pipeline, term) }
}

extension Checkpoint: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(
      pipeline: unpacker.take(), fingerprint: unpacker.take(), places: Array(unpacker.blob()))
    snapshot = try unpacker.take(Blob?.self)?.bytes
    parts = try unpacker.take([Int: [Int: Blob?]].self).mapValues { $0.mapValues { $0?.bytes } }
    (isPartial, droppedShelves) = (try unpacker.take(), try unpacker.take())
  }

  package func pack(into packer: inout Packer) {
    packer.put(pipeline, fingerprint, Blob(places), snapshot.map(Blob.init))
    packer.put(parts.mapValues { $0.mapValues { $0.map(Blob.init) } }, isPartial, droppedShelves)
  }
}

extension Extras: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self.init()
    // 0 stands for none, and the others for the journal's format.
    switch try unpacker.number() {
    case 0: return
    case 1: provenances = try unpacker.blob().map { Provenance(hops: Int($0)) }
    case 2:
      provenances = try unpacker.take([UInt64].self).map(Provenance.init(bits:))
      condition = try unpacker.take()
    default: throw Unpacker.Damage()
    }
    signals = try unpacker.take()
    ending = try unpacker.take()
    (key, fence, checkpoint) = (try unpacker.take(), try unpacker.take(), try unpacker.take())
  }

  package func pack(into packer: inout Packer) {
    guard !isEmpty else { return packer.put(0) }
    packer.put(2, provenances.map(\.bits), condition, signals, ending, key, fence, checkpoint)
  }
}

extension FoldedTombstones: Packable {
  package init(from unpacker: inout Unpacker) throws {
    let entries = try unpacker.take([String: UInt64].self)
    let patterns = try entries.map { (try Unpacker.require(NamePattern($0.key)), $0.value) }
    self.init(Dictionary(uniqueKeysWithValues: patterns))
  }

  package func pack(into packer: inout Packer) {
    packer.put(Dictionary(uniqueKeysWithValues: patterns.map { ($0.key.description, $0.value) }))
  }
}
