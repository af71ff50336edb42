import Core
import Log
import Subjects

/// A run's change on its way into a log. It can be made again for as long as the store fails.
final class Attempt {
  private static let retryDelay = Interval.milliseconds(500)

  /// Called when the store has failed, and the change waits to be made again.
  var onDelay: (() -> Void)?

  private let change: Change
  private let subjects: SubjectPort
  private let completion: (Submission.Outcome) -> Void
  /// Why the store did not take it the last time.
  private(set) var failure: StoreError?
  /// The companions that their subjects did not take, once it is committed.
  private(set) var refusedCompanions: [(change: Change, refusal: Refusal)] = []
  private var retries: Bool
  private var submission: Submission?

  /// `completion` is called later, once.
  init(
    _ change: Change, on subjects: SubjectPort, retries: Bool,
    then completion: @escaping (Submission.Outcome) -> Void
  ) {
    self.change = change
    self.subjects = subjects
    self.retries = retries
    self.completion = completion
    submit()
  }

  /// Whether it waits for readers or a failing store, rather than for a commit that is under way.
  var isHeldUp: Bool { submission?.hadToWait ?? true }

  /// Gives up if it is held up. Otherwise it goes ahead, once.
  func withdraw() {
    retries = false
    submission.map(subjects.withdraw)
  }

  /// Has it go ahead if it waits for room.
  func force() { if let submission, submission.hadToWait { subjects.force(submission) } }

  private func submit() {
    submission = subjects.submit(change) { [self] outcome in
      refusedCompanions = submission.take()?.refusedCompanions ?? []
      guard retries, case .failure(.unavailable(let error)) = outcome else {
        return completion(outcome)
      }
      failure = error
      Timer(on: subjects.loop) { [self] in retries ? submit() : completion(outcome) }
        .set(after: Self.retryDelay)
      onDelay?()
    }
  }
}
