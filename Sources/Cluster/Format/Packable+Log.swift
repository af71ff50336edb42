import Core
import JSON
package import Journal
import Log
import Signals

extension Mark: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(
      offset: unpacker.take(), bytes: unpacker.take(), sequence: unpacker.take(),
      time: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(offset, bytes, sequence, time) }
}

/// Only the bounds that settings of retention give.
extension Threshold: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(offset: unpacker.take(), time: unpacker.take())
    bytesBefore = try unpacker.take()
    bytesWaivedFrom = try unpacker.take()
    timeWaivedFrom = try unpacker.take()
  }

  package func pack(into packer: inout Packer) {
    packer.put(offset, time, bytesBefore, bytesWaivedFrom, timeWaivedFrom)
  }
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

extension StreamError: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self.init(normalizing: JSON(minified: Array(try unpacker.blob())))
  }
  package func pack(into packer: inout Packer) { packer.put(blob: json.encoded) }
}

extension Signal: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: try .warning(unpacker.take(), suppressed: unpacker.take())
      case 1: try .gap(missed: unpacker.take(), subject: unpacker.take())
      case 2: try .reset(ResetReason(stored: unpacker.take()))
      default: throw Unpacker.Damage()
      }
  }

  package func pack(into packer: inout Packer) {
    switch self {
    case .warning(let error, let suppressed): packer.put(0, error, suppressed)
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
    try self.init(author: unpacker.take(), term: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(author, term) }
}

extension FoldedTombstones: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self.init(try unpacker.take([NamePattern: UInt64].self))
  }
  package func pack(into packer: inout Packer) { packer.put(patterns) }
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

extension StateKey: Packable {
  package init(from unpacker: inout Unpacker) throws {
    try self.init(owner: unpacker.take(), section: unpacker.take(), name: unpacker.take())
  }

  package func pack(into packer: inout Packer) { packer.put(owner, section, name) }
}

/// The journal has checksums of its own, so it need not tell JSON from other values.
extension StateEdit: Packable {
  package init(from unpacker: inout Unpacker) throws {
    self =
      switch try unpacker.number() {
      case 0: try .setBytes(unpacker.take(), Array(unpacker.blob()))
      case 1: try .remove(unpacker.take())
      case 2: try .removeSection(unpacker.take(), owner: unpacker.take())
      case 3: try .removeOwner(unpacker.take())
      default: throw Unpacker.Damage()
      }
  }

  package func pack(into packer: inout Packer) {
    switch self {
    case .setJSON(let key, let value), .setBytes(let key, let value):
      packer.put(0, key, Blob(value))
    case .remove(let key): packer.put(1, key)
    case .removeSection(let section, let owner): packer.put(2, section, owner)
    case .removeOwner(let owner): packer.put(3, owner)
    }
  }
}

extension KeyedState: Packable {
  package init(from unpacker: inout Unpacker) throws {
    let owners = try unpacker.take([String: [String: [String: Blob]]].self)
    self.init(owners: owners.mapValues { $0.mapValues { $0.mapValues(\.bytes) } })
  }

  package func pack(into packer: inout Packer) {
    packer.put(owners.mapValues { $0.mapValues { $0.mapValues(Blob.init) } })
  }
}

extension EpochHistory: Packable {
  package init(from unpacker: inout Unpacker) throws {
    let past = try (0..<unpacker.count()).map { _ in
      let epoch = try unpacker.take(Epoch.self)
      let sequence = try unpacker.number()
      return Entry(epoch, lastSequence: sequence, lastWatermark: sequence)
    }
    self.init(current: try unpacker.take(), after: past)
  }

  package func pack(into packer: inout Packer) {
    packer.put(past.count)
    for entry in past { packer.put(entry.epoch, entry.lastSequence) }
    packer.put(current)
  }
}
