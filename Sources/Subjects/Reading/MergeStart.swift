import Core
import Log

/// How a merged reader begins: as a new subscriber, or from a bookmark.
struct MergeStart {
  private(set) var position: MergedPosition
  private(set) var reset: ResetReason?
  private(set) var graves: [Grave] = []
  /// The rule for each subject, unless this is a resume.
  private var origin: Origin?

  init(after bookmark: Bookmark?, origin: Origin, patterns: [NamePattern], in table: SubjectTable) {
    position = MergedPosition(epoch: table.epoch, passed: 0)
    let resumed: MergedPosition
    switch bookmark {
    case nil:
      begin(at: origin, in: table)
      return
    case .merged(let position): resumed = position
    case .subject(let position):
      resumed = MergedPosition(epoch: position.epoch, passed: position.sequence)
    }

    let seen = max(resumed.passed, resumed.backlog?.began ?? 0)
    if resumed.epoch != table.epoch {
      reset = .restarted
      begin(at: .oldest, in: table)
    } else if seen > table.sequence {
      reset = .unknownID
      begin(at: origin, in: table)
    } else if let graves = table.graveyard.graves(after: resumed, matching: patterns) {
      position = resumed
      self.graves = graves
    } else {
      reset = .restarted
      begin(at: .oldest, in: table)
    }
  }

  func placement(in subject: Subject, options: ReadOptions) -> Cursor.Placement? {
    if let origin { return position.placement(in: subject, beginningAt: origin) }
    return position.placement(in: subject, conflating: options.resumesWithNewest(of: subject))
  }

  private mutating func begin(at origin: Origin, in table: SubjectTable) {
    self.origin = origin
    position = MergedPosition(beginningAt: origin, in: table)
  }
}
