package import Core
package import Log
package import Streams
import Subjects

/// The state of a standing run, which is committed with its output and removed with its log.
///
/// It is keyed state whose owner is the name of that log. The section `run` has the root, and each
/// part set of the snapshot has a section that is named by its number.
package struct Checkpoint: Sendable {
  private enum Field: String {
    case pipeline, fingerprint, positions, snapshot
  }

  private static let rootSection = "run"

  let pipeline: Name
  /// Of the definition that it is a run of.
  let fingerprint: UInt64
  /// Where it stands in the logs that it reads, as JSON.
  let positions: [UInt8]
  /// `nil` if it is not running.
  package var state: Snapshot?
  /// Whether `state` has only the parts that have changed since the last checkpoint.
  package var isPartial = false

  package init(pipeline: Name, fingerprint: UInt64, positions: [UInt8]) {
    self.pipeline = pipeline
    self.fingerprint = fingerprint
    self.positions = positions
  }

  /// The last checkpoint that was committed to a log, with all of its parts.
  package init?(of log: Name, in stored: KeyedState) {
    guard let sections = stored.owners[log.description], let root = sections[Self.rootSection]
    else { return nil }
    func text(_ field: Field) -> String { String(utf8: root[field.rawValue] ?? []) }
    guard let pipeline = Name(text(.pipeline)), let fingerprint = Int(text(.fingerprint)),
      let positions = root[Field.positions.rawValue]
    else { return nil }
    self.init(
      pipeline: pipeline, fingerprint: UInt64(truncatingIfNeeded: fingerprint), positions: positions
    )

    var parts = Snapshot.Parts()
    for (section, values) in sections {
      guard let set = Int(section) else { continue }
      for (name, bytes) in values {
        if let part = Int(name) { parts[set, default: [:]][part] = bytes }
      }
    }
    state = root[Field.snapshot.rawValue].map { Snapshot(bytes: $0, parts: parts) }
  }

  /// What a run with fresh state takes over when a new definition replaces this one.
  package var onlyPositions: Self { Self(pipeline: pipeline, fingerprint: 0, positions: positions) }

  var hasOnlyPositions: Bool { fingerprint == 0 }

  var size: Int {
    guard let state else { return 0 }
    return state.parts.values.joined().reduce(state.bytes.count) { $0 + ($1.value?.count ?? 0) }
  }

  /// What stores it as the checkpoint of a log.
  package func edits(for log: Name) -> [StateEdit] {
    let owner = log.description
    func key(_ field: Field) -> StateKey {
      StateKey(owner: owner, section: Self.rootSection, name: field.rawValue)
    }
    var edits: [StateEdit] = []
    if !isPartial {
      edits = [
        .removeOwner(owner), .setBytes(key(.pipeline), Array(pipeline.description.utf8)),
        .setBytes(key(.fingerprint), Array(Int(truncatingIfNeeded: fingerprint).description.utf8)),
      ]
    }
    edits.append(.setJSON(key(.positions), positions))
    guard let state else { return edits }
    edits.append(.setBytes(key(.snapshot), state.bytes))
    edits += state.droppedPartSets.map { .removeSection(String($0), owner: owner) }
    for (set, parts) in state.parts {
      let section = String(set)
      for (part, bytes) in parts {
        let key = StateKey(owner: owner, section: section, name: String(part))
        edits.append(bytes.map { .setBytes(key, $0) } ?? .remove(key))
      }
    }
    return edits
  }
}

extension Change {
  /// Deletes the log of a shared run, and its checkpoint with it.
  init(deletingLog log: Name) {
    self.init(to: log, ending: .deleted)
    extras.state = [.removeOwner(log.description)]
  }
}
