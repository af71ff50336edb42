package import Core
import Log

/// Whether a subject takes a change, going only by what has been committed or admitted to it.
///
/// The verdict depends on no reader, limit or clock, so tables that have applied the same changes
/// agree on it. `RoomPolicy` then says whether there is room just now.
package struct AdmissionRules {
  enum Verdict {
    case take(count: Int)
    case wait
    /// There is nothing to write.
    case answer(Receipt)
  }

  let keys: IdempotencyKeys
  let sequencer: Sequencer

  func verdict(on change: Change, for subject: Subject, after inFlight: InFlight) throws(Refusal)
    -> Verdict
  {
    if let key = change.key(in: subject), let use = keys[key] {
      guard case .committed(let digest, let receipt) = use else { return .wait }
      guard digest == change.extras.key?.digest else { throw .keyReused }
      return .answer(receipt)
    }
    if inFlight.isEnding { return .wait }
    if !change.extras.isEmpty,
      change.extras.condition?.holds(for: subject.shownSettings.digest) == false
    {
      throw .conditionFailed
    }
    if change.isInitial,
      subject.log.count + inFlight.volume.values > 0 || subject.ending != nil
    {
      return .answer(emptyReceipt(from: subject))
    }
    if subject.ending != nil, !change.mayFollowEnding { throw .completed }
    let count = change.values.count
    guard subject.hasBounds, count > 0 else { return .take(count: count) }
    try Self.requireFit(of: change, in: subject.settings)
    return .take(count: subject.settings.kind.isFuture ? 1 : count)
  }

  /// The receipt for a change of which nothing is written.
  func emptyReceipt(from subject: Subject) -> Receipt {
    let position = subject.position(at: subject.log.end, in: sequencer.history)
    return Receipt(position: position, count: 0, didEnd: false)
  }

  /// Refuses a change that even an empty subject with these settings would have no room for.
  package static func requireFit(of change: Change, in settings: SubjectSettings) throws(Refusal) {
    let values = change.values
    let count = change.isDivisible ? min(1, values.count) : values.count
    if settings.kind.isFuture, count > 1 { throw .completed }
    let retention = settings.retention
    if settings.whenFull.blocks,
      count > retention.values || values.size(ofFirst: count) > retention.bytes
    {
      throw .neverFits(retention)
    }
  }
}

extension Subject {
  /// Whether it may have no room for a value.
  var hasBounds: Bool { settings.whenFull.blocks || settings.kind.isFuture }
}
