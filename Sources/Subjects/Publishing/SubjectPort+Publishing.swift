package import Core

extension SubjectPort {
  /// Commits a change, and calls `completion` later, once.
  ///
  /// A subject without room makes it wait: for as long as `wait` says, or else without end.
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

  /// Has a submission admitted even if there is no room for it.
  package func force(_ submission: Submission) { hub.withTable { $0.force(submission) } }

  /// From now on only runs write. What clients have sent is refused, unless the store has it already.
  package func refuseClients() { hub.withTable { $0.refuseClients() } }

  /// Has a submission that still waits for room refused.
  package func withdraw(_ submission: Submission) {
    hub.withTable { $0.withdraw(submission) }
  }
}
