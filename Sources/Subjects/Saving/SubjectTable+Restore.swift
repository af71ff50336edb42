import Core
import Log

extension SubjectTable {
  /// Takes over what the store held. Nothing is shed yet, since runs have yet to take their places.
  func restore(_ contents: Contents, from inbox: Inbox) {
    isRestoring = true
    (sequence, lastIncarnation) = (contents.sequence, contents.lastIncarnation)
    defaults = contents.defaults.map { ($0, $1) }.sorted { $0.0.isMoreSpecific(than: $1.0) }
    storedSequence = history.epochs.lastInherited
    tombstones = TombstoneLog(contents.tombstones, forgotten: contents.foldedTombstones)
    lastCommitTime = contents.lastTime
    for stored in contents.logs {
      lastIncarnation = max(lastIncarnation, stored.state.incarnation)
      lastCommitTime = max(lastCommitTime, stored.tail.time)
    }
    steadyClock.resume(contents.clock, notBefore: lastCommitTime)
    history = StoreHistory(epochs: history.epochs, clock: contents.clock)
    var restored: Set<UInt64> = []
    for stored in contents.logs {
      guard stored.state.settings.isDurable else {
        beginNewIncarnation(after: stored.state)
        continue
      }
      insert(Subject(stored, signals: contents.signals[stored.state.incarnation] ?? [], now: now))
      restored.insert(stored.state.incarnation)
    }
    for used in contents.keys where restored.contains(used.position.incarnation) {
      keys.commit(
        IdempotencyKeys.Key(incarnation: used.position.incarnation, text: used.key.text),
        digest: used.key.digest,
        receipt: Receipt(position: used.position, count: used.count, didEnd: used.didEnd),
        at: used.time)
    }
    keys.removeExpired(at: now)
    for subject in subjects.values where subject.log.end == 0 {
      submitInitial(of: subject, from: inbox)
    }
  }

  private func beginNewIncarnation(after state: LogState) {
    // How far it had come is lost with its values, so it counts as having come all the way.
    let tombstone =
      state.wasWritten
      ? Tombstone(name: state.name, sequence: sequence, deletionSequence: sequence) : nil
    forget(incarnation: state.incarnation, leaving: tombstone)
    guard state.isDefined else { return }
    let subject = begin(state.name, with: state.settings)
    subject.isDefined = true
    save(subject, urgently: true)
  }
}
