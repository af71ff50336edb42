import Core
import Log

/// What a subject has agreed to take of a change: its first values, and perhaps an ending.
struct AdmittedPart {
  let count: Int
  /// A value completes a `future`.
  private let completesSubject: Bool

  init(count: Int, in subject: Subject) {
    self.count = count
    completesSubject = subject.settings.kind.isFuture && count > 0
  }

  func values(of change: Change) -> ValueBatch {
    count == change.values.count ? change.values : change.values.part(at: 0..<count)
  }

  func extras(of change: Change) -> Extras {
    if change.extras.isEmpty, !completesSubject { return Extras() }
    var extras = change.extras
    if completesSubject {
      extras.ending = .finished
    } else if count < change.values.count {
      extras.ending = nil
    }
    return extras
  }
}

/// A submission that has been admitted, and waits to be committed.
package struct Admission {
  package let submission: Submission
  package let subject: Subject
  let part: AdmittedPart
  let volume: Volume
  /// Whether the next admission has to be in the same commit.
  let mustCommitWithNext: Bool
  let hasEnding: Bool

  init(
    of count: Int, from submission: Submission, to subject: Subject,
    mustCommitWithNext: Bool = false
  ) {
    self.submission = submission
    self.subject = subject
    self.mustCommitWithNext = mustCommitWithNext
    part = AdmittedPart(count: count, in: subject)
    volume = Volume(values: count, bytes: submission.change.values.size(ofFirst: count))
    let extras = part.extras(of: submission.change)
    hasEnding = !extras.isEmpty && extras.ending != nil
  }

  package var deletesSubject: Bool {
    hasEnding && part.extras(of: submission.change).ending == .deleted
  }

  /// Whether it can be taken back without tearing a durable writer's commit apart.
  var isRevocable: Bool { submission.isFromClient && !mustCommitWithNext }
}
