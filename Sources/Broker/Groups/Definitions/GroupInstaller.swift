package import Core
import JSON
import Log
import Subjects

/// Puts accepted definitions of groups into effect: it starts, updates and ends them.
///
/// It is called within `PipelineRegistry.withDefinitions`. The groups that it starts belong to its loop.
package struct GroupInstaller {
  let context: LoopContext

  private var registry: GroupRegistry { context.broker.groups }

  /// The settings of the private subject through which a group commits. It never has a value.
  package static func logSettings(isDurable: Bool) -> SubjectSettings {
    var settings = SubjectSettings()
    settings.isDurable = isDurable
    return settings
  }

  /// Defines a group on a single server, and returns what stores it.
  func install(_ record: GroupRecord, as name: Name) -> [StateEdit] {
    let isStored = context.storesDefinition(of: name)
    var record = record
    record.log =
      record.log ?? context.subjects.editor.createPrivate(Self.logSettings(isDurable: isStored))
    if !update(name, to: record) { restore(record, as: name, from: KeyedState()) }
    return isStored ? [.setJSON(StateKey(definitionOfGroup: name), record.stored.encoded)] : []
  }

  /// Starts a single server's group from what its store holds.
  func restore(_ record: GroupRecord, as name: Name, from state: KeyedState) {
    guard let log = record.log else { return }
    let storage = GroupStorage(log: log, fence: nil, saved: state.owners[log.description] ?? [:])
    registry.set(
      StoredGroup(name: name, record: record, group: start(name, record, storedIn: storage)))
  }

  /// Installs a group that a cluster has agreed on, or follows a change of its lease.
  package func install(_ record: GroupRecord, as name: Name, under lease: RunLease) {
    if registry[name]?.term == lease.term, update(name, to: record) { return }
    let isSameGroup = registry[name]?.record.idKey == record.idKey
    registry[name]?.group?.send { $0.close(because: isSameGroup ? .moved : .deleted) }
    let group = lease.termOfRunHere.map { term in
      let fence = Fence(author: Name(ofGroup: name), term: term)
      return start(
        name, record, storedIn: GroupStorage(log: lease.log, fence: fence, saved: lease.savedState))
    }
    registry.set(StoredGroup(name: name, record: record, group: group, term: lease.term))
  }

  package func remove(_ name: Name) {
    registry.remove(name)?.group?.send { $0.close(because: .deleted) }
  }

  /// Returns whether the group was there.
  private func update(_ name: Name, to record: GroupRecord) -> Bool {
    guard var stored = registry[name] else { return false }
    stored.record = record
    stored.group?.send { $0.redefine(as: record.definition) }
    registry.set(stored)
    return true
  }

  private func start(_ name: Name, _ record: GroupRecord, storedIn storage: GroupStorage)
    -> LoopBound<Group>
  {
    LoopBound(Group(named: name, record, storedIn: storage, in: context), on: context.loop)
  }
}

/// Where a group commits on this server, and what it had committed before it started here.
struct GroupStorage {
  /// A private subject. Its name also owns the group's keyed state.
  let log: Name
  let fence: Fence?
  let saved: KeyedState.Sections
}
