import Core
import Log

extension SubjectTable {
  /// Admits what is to be committed with a run's change, just ahead of it.
  ///
  /// Returns `false` if the submission has been put off, because the outcome of an ending decides
  /// whether one of the subjects takes its values.
  func admitCompanions(of submission: Submission) -> Bool {
    guard let companions = submission.change.run?.companions, cluster == nil else { return true }
    if companions.contains(where: { subjects[$0.change.subject]?.inFlight.isEnding == true }) {
      awaitingEndings.append(submission)
      return false
    }
    for companion in companions {
      do {
        try admit(companion, from: submission.inbox)
      } catch {
        submission.refusedCompanions.append((companion.change, error))
      }
    }
    return true
  }

  func resubmitThoseAwaitingEndings() {
    guard !awaitingEndings.isEmpty else { return }
    let waiting = awaitingEndings
    awaitingEndings = []
    for submission in waiting { submit(submission) }
  }

  /// The subject of a companion, created if need be.
  func subject(for companion: RunWrite.Companion) throws(Refusal) -> Subject {
    let change = companion.change
    if let subject = born(change.subject) { return subject }
    guard change.extras.ending != .deleted else { throw .notFound }
    if let settings = companion.settingsIfNew { _ = try define(change.subject, as: settings) }
    if cluster != nil { return try bear(change.subject) }
    if let subject = subjects[change.subject] { return subject }
    return try create(change.subject, with: defaultSettings(for: change.subject))
  }

  private func admit(_ companion: RunWrite.Companion, from inbox: Inbox) throws(Refusal) {
    let (change, subject) = (companion.change, try subject(for: companion))
    let hasEnded = subject.ending != nil || subject.inFlight.isEnding
    guard !hasEnded || change.extras.ending == .deleted else { throw .completed }
    let count = subject.settings.kind.isFuture ? min(1, change.values.count) : change.values.count
    var admission = Admission(of: count, from: Submission(change, from: inbox), to: subject)
    admission.isContinued = true
    admit(admission)
    if count < change.values.count { throw .completed }
  }
}
