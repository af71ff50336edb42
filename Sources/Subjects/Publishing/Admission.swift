import Core
import Log

/// What a subject has agreed to take of a submission: its first values, and perhaps an ending.
struct Admission {
  let submission: Submission
  let subject: Subject
  let count: Int
  private let isFulfilling: Bool
  /// Whether the next admission has to be in the same commit.
  var isContinued = false

  init(of count: Int, from submission: Submission, to subject: Subject) {
    (self.submission, self.subject, self.count) = (submission, subject, count)
    isFulfilling = subject.settings.kind.isFuture && count > 0
  }

  var values: ValueBatch {
    isWhole ? submission.change.values : submission.change.values.part(at: 0..<count)
  }

  var size: Int { submission.change.values.size(ofFirst: count) }

  /// Whether it can be taken back without tearing a run's commit apart.
  var isRevocable: Bool { submission.isFromClient && !isContinued }
  var extras: Extras {
    var extras = submission.change.extras
    if isFulfilling { extras.ending = .finished } else if !isWhole { extras.ending = nil }
    return extras
  }

  private var isWhole: Bool { count == submission.change.values.count }
}
