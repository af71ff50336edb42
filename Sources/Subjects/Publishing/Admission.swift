import Core
import Log

/// What a subject has agreed to take of a submission.
final class Admission {
  let submission: Submission
  let subject: Subject
  let values: ValueBatch
  let ending: Ending?
  let key: IdempotencyKeys.Key?

  init(of count: Int, from submission: Submission, to subject: Subject, key: IdempotencyKeys.Key?) {
    let isWhole = count == submission.change.values.count
    values = isWhole ? submission.change.values : ValueBatch(submission.change.values.prefix(count))
    let isFulfilled = subject.settings.kind.isFuture && count > 0
    ending = isFulfilled ? .finished : isWhole ? submission.change.ending : nil
    (self.submission, self.subject, self.key) = (submission, subject, key)
  }
}
