import Core
package import Log

/// Turns what has been admitted into writes, and makes committed writes visible.
///
/// Every value reaches its subject through `apply`, whichever commit log has ordered it.
package final class WriteApplier {
  /// What has been published to subjects that are not private.
  private(set) var published = Volume()
  private let sequencer: Sequencer
  private let notifier: Notifier
  private let keys: IdempotencyKeys
  private let retention: RetentionEnforcer
  private let lifecycle: SubjectLifecycle
  private let delegate: any SubjectTableDelegate

  init(
    sequencer: Sequencer, notifier: Notifier, keys: IdempotencyKeys, retention: RetentionEnforcer,
    lifecycle: SubjectLifecycle, delegate: any SubjectTableDelegate
  ) {
    self.sequencer = sequencer
    self.notifier = notifier
    self.keys = keys
    self.retention = retention
    self.lifecycle = lifecycle
    self.delegate = delegate
  }

  /// The write for an admission, at the time of the current commit. `apply` or `abandon` follows.
  package func prepare(_ admission: Admission, isDurable: Bool) -> Write {
    prepare(
      admission.part, of: admission.submission.change, for: admission.subject, isDurable: isDurable)
  }

  func prepare(_ part: AdmittedPart, of change: Change, for subject: Subject, isDurable: Bool)
    -> Write
  {
    let values = part.values(of: change)
    subject.inFlight.committing.add(Volume(values))
    // Looking up what this pushes out in the same commit keeps the count of retained values exact.
    if subject.log.start < subject.log.residentStart {
      delegate.needsLookup(in: subject, isUrgent: false)
    }
    return Write(
      incarnation: subject.incarnation, tail: subject.log.tail, values: values,
      time: sequencer.lastCommitTime, isDurable: isDurable, extras: part.extras(of: change))
  }

  /// For a write whose commit has failed.
  package func abandon(_ write: Write, to subject: Subject) {
    subject.inFlight.committing.remove(write.values)
  }

  /// Gives a committed write its sequences, appends it, and tells the readers.
  func apply(_ write: Write, to subject: Subject) -> Receipt {
    let firstSequence = sequencer.take(write.sequenceCount)
    retention.append(write, to: subject, firstSequence: firstSequence)
    subject.usage.lastUse = write.time
    if !subject.name.isPrivate { published.add(Volume(write.values)) }
    if write.sequenceCount > 0 { notifier.notifyReaders(of: subject) }

    let receipt = Receipt(
      position: subject.position(at: subject.log.end, in: sequencer.history),
      count: write.values.count, didEnd: !write.extras.isEmpty && write.ending != nil)
    if !write.extras.isEmpty {
      applyExtras(
        of: write, to: subject, firstSequence: firstSequence + UInt64(write.values.count),
        receipt: receipt)
    }
    return receipt
  }

  private func applyExtras(
    of write: Write, to subject: Subject, firstSequence: UInt64, receipt: Receipt
  ) {
    for (sequence, signal) in zip(firstSequence..., write.signals) {
      subject.signals.append(StoredSignal(signal, offset: subject.log.end, sequence: sequence))
    }
    if let key = write.key {
      keys.commit(
        IdempotencyKeys.Key(incarnation: subject.incarnation, text: key.text), digest: key.digest,
        receipt: receipt, expiring: write.time + IdempotencyKey.lifetime)
    }
    guard let ending = write.ending else { return }
    subject.ending = subject.ending ?? (ending, sequencer.sequence)
    delegate.subjectDidChange(subject, isUrgent: false)
    if ending == .deleted { lifecycle.remove(subject) }
  }
}
