import Core
import Log
import Subjects

/// Fills an empty table with what a store held. The records stay in the store until they are read.
struct TableRestorer {
  let table: SubjectTable
  let work: PendingStoreWork

  func restore(_ contents: Contents) {
    table.retention.isSuspended = true
    table.sequencer.resume(
      sequence: contents.sequence,
      lastIncarnation: contents.logs.reduce(contents.lastIncarnation) {
        max($0, $1.state.incarnation)
      },
      lastCommitTime: contents.logs.reduce(contents.lastTime) { max($0, $1.tail.time) })
    table.sequencer.resume(clock: contents.clock)
    table.catalog.tombstones = TombstoneLog(
      contents.tombstones, forgotten: contents.foldedTombstones)
    for (pattern, settings) in contents.defaults {
      table.catalog.setDefaults(settings, for: pattern)
    }

    var restored: Set<UInt64> = []
    for stored in contents.logs {
      let incarnation = stored.state.incarnation
      if stored.state.settings.isDurable {
        table.lifecycle.restore(subject(from: stored, signals: contents.signals[incarnation] ?? []))
        restored.insert(incarnation)
      } else {
        replace(lost: stored.state)
      }
    }
    for used in contents.keys where restored.contains(used.position.incarnation) {
      table.keys.commit(
        IdempotencyKeys.Key(incarnation: used.position.incarnation, text: used.key.text),
        digest: used.key.digest,
        receipt: Receipt(position: used.position, count: used.count, didEnd: used.didEnd),
        expiring: used.time + IdempotencyKey.lifetime)
    }
    table.keys.removeExpired(at: table.sequencer.now)
  }

  private func subject(from stored: Contents.StoredLog, signals: [StoredSignal]) -> Subject {
    let state = stored.state
    let subject = Subject(
      name: state.name, incarnation: state.incarnation, creationSequence: state.creationSequence,
      settings: state.settings,
      lastUse: max(state.lastRead ?? table.sequencer.now, stored.tail.time),
      log: RecordLog(head: state.head, tail: stored.tail, oldestTime: state.oldestTime))
    subject.usage.isDefined = state.isDefined
    subject.usage.wasWritten = state.wasWritten
    subject.ending = state.ending
    subject.storage.lastShedAt = state.lastShedAt
    subject.storage.savedHead = state.head.bytes
    subject.storage.storedEnd = stored.tail.offset
    for signal in signals { subject.signals.append(signal) }
    return subject
  }

  /// A subject that is not durable has lost its values. If it was defined, it begins again empty.
  private func replace(lost state: LogState) {
    // Its last sequence was lost with its values, so its tombstone gets the current one.
    let sequence = table.sequencer.sequence
    let tombstone =
      state.wasWritten
      ? Tombstone(name: state.name, sequence: sequence, deletionSequence: sequence) : nil
    if let tombstone { table.catalog.tombstones.add(tombstone) }
    work.removeLog(state.incarnation, leaving: tombstone)
    guard state.isDefined else { return }
    let subject = table.lifecycle.create(state.name, with: state.settings)
    table.lifecycle.define(subject, as: state.settings)
  }
}
