import Core
import Log

/// What the table needs of the store besides writes. It rides on the next commit.
struct Errands {
  /// Subjects whose state is to be stored.
  var rows: [Subject] = []
  /// Subjects that need something looked up among their evicted records.
  var surveys: [Subject] = []
  var edits = Edits()
  var barriers: [Barrier] = []
  /// Whether every change of state is among `rows`, so that the store's size will be telling.
  var includesUpkeep = false

  var isEmpty: Bool {
    rows.isEmpty && surveys.isEmpty && edits.isEmpty && barriers.isEmpty && !includesUpkeep
  }
}

/// Someone who waits until all that came before is stored. Only its own loop calls `completion`.
final class Barrier: @unchecked Sendable {
  let inbox: Inbox
  let completion: (StoreError?) -> Void

  init(from inbox: Inbox, completion: @escaping (StoreError?) -> Void) {
    (self.inbox, self.completion) = (inbox, completion)
  }
}

/// A search that rides on a commit, and what its landing is for.
struct Lookup {
  enum Purpose {
    /// To shed what retention no longer keeps.
    case head
    /// To measure what the slowest reader of a `block` subject has yet to take.
    case floor
  }

  let subject: Subject
  let purpose: Purpose
}
