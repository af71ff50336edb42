package import Core

extension SubjectPort {
  /// Commits a change, and calls `completion` later, once.
  ///
  /// A full `block` subject makes it wait: for as long as `wait` says, or else without end.
  @discardableResult
  package func submit(
    _ change: consuming Change, wait: Interval? = nil,
    then completion: @escaping (Submission.Outcome) -> Void
  ) -> Submission {
    let submission = Submission(consume change, from: inbox, completion: completion)
    submission.wasParked = hub.withTable { $0.submit(submission) }
    if submission.wasParked, let wait {
      submission.patience = Timer(on: loop) { [self] in withdraw(submission) }
      submission.patience?.set(after: wait)
    }
    return submission
  }

  /// Makes a submission that still waits for room complete with `full`.
  package func withdraw(_ submission: Submission) {
    hub.withTable { $0.withdraw(submission) }
  }
}
