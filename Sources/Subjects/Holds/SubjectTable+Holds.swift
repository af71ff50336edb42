import Core
import Log

extension SubjectTable {
  /// A hold, and the offset that it moves to, or `nil` to release it.
  typealias HoldMove = (hold: RetentionHold, offset: Int?)

  /// A source that gives `buffer` chooses to drop, and so gets no hold.
  func hold(
    _ subject: Subject, from offset: Int, for reader: Name?, options: ReadOptions, isOfPattern: Bool
  )
    -> RetentionHold?
  {
    guard let reader, options.buffer == nil else { return nil }
    let hold = RetentionHold(
      for: reader, conflates: options.allowsConflation, isOfPattern: isOfPattern)
    holds.add(hold, on: subject, at: offset)
    measureHolds(on: subject)
    return hold
  }

  func move(_ moves: [HoldMove]) {
    let subjects = moves.compactMap { holds.move($0.hold, to: $0.offset) }
    for subject in subjects { readersDidAdvance(in: subject) }
    reconsiderCongested()
  }

  func reconsiderCongested() {
    for subject in holds.takeCongested() { reconsiderParked(of: subject) }
  }

  func measureHolds(on subject: Subject) {
    guard let held = subject.holds else { return }
    var usage = subject.heldFrom.map { floor in
      var retained = threshold(of: subject, now: now, countingCommit: false)
      retained.allWaivedFrom = .max
      return HeldUsage(
        of: subject.log, heldFrom: floor, retained: retained,
        isOnDisk: isPersistent && subject.settings.isDurable)
    }
    usage?.slowestReader = subject.slowestDurableReader
    holds.setUsage(of: held, to: usage ?? HeldUsage())
  }

  /// The first offset that may not be shed, on account of a reader.
  ///
  /// A cluster cannot make a publish wait, so there the holds give way once their room is used up.
  func keptFrom(in subject: Subject) -> Int? {
    guard subject.holds != nil, cluster == nil || !holds.isMemoryUsedUp else {
      return subject.floor
    }
    return subject.floor ?? subject.heldFrom
  }
}
