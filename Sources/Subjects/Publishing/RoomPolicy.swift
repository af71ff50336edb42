import Core
import Log

/// Whether a subject has room for values just now. This is where back-pressure reaches a publisher:
/// from the readers of a `block` subject, and from the holds of durable readers.
struct RoomPolicy {
  let holds: HoldRegistry
  let deadlines: DeadlineQueue
  let delegate: any SubjectTableDelegate

  /// How many of the wanted values can be admitted, or `nil` if the submission has to wait.
  func admissibleCount(
    of submission: Submission, wanting wanted: Int, in subject: Subject, isFirstInLine: Bool
  ) -> Int? {
    if wanted == 0 { return 0 }
    guard subject.hasBounds || subject.holds != nil else {
      return isFirstInLine ? wanted : nil
    }
    if submission.ignoresRoom { return wanted }

    let change = submission.change
    let fitting =
      subject.floor.map { min(wanted, room(in: subject, above: $0, for: change.values)) } ?? wanted
    if fitting < wanted { deadlines.startStallTimeout(in: subject) }
    let isEnough = fitting == wanted || (change.isDivisible && fitting > 0)
    if isEnough, isFirstInLine, holds.hasRoom(for: change.values, in: subject) { return fitting }

    guard let author = change.durableWrite?.author else { return nil }
    return holds.isWaitCircular(for: author, at: subject) ? wanted : nil
  }

  /// How many of the values fit without pushing out one that a reader has yet to take.
  private func room(in subject: Subject, above floor: Int, for values: ValueBatch) -> Int {
    let retention = subject.settings.retention
    let inFlight = subject.inFlight.volume
    let mark = subject.mark(nearestTo: floor)
    let slots = retention.values - (subject.log.end - floor) - inFlight.values
    var bytes = retention.bytes - (subject.log.tail.bytes - mark.bytes) - inFlight.bytes
    if values.count <= slots, values.bytes.count <= bytes { return values.count }

    var count = 0
    while count < min(slots, values.count), values.size(at: count) <= bytes {
      bytes -= values.size(at: count)
      count += 1
    }
    // The floor is among evicted records, so there may be more room than this could tell.
    if count < min(slots, values.count), mark.offset < floor {
      delegate.needsLookup(in: subject, isUrgent: true)
    }
    return count
  }
}
