import Core
import Log

/// How a reader of one subject begins: as a new subscriber, or from a bookmark.
struct CursorStart {
  private(set) var placement: Cursor.Placement
  private(set) var reset: ResetReason?
  /// The notes up to this sequence are behind it. If `nil`, that follows from where it is placed.
  private(set) var notesPassed: UInt64?

  init(in subject: Subject, after bookmark: Bookmark?, options: ReadOptions, table: SubjectTable) {
    let log = subject.log
    placement = .at(log.start)
    switch bookmark {
    // The reader was there before the subject was, and is owed all of it.
    case .subject(let position)
    where position.epoch == table.epoch && position.life == Subject.unborn && table.cluster != nil:
      if table.graveyard.mayHold(subject.name, since: position.sequence) {
        reset = .restarted
      } else {
        placement = .at(0)
      }
    case .subject(let position) where (position.epoch, position.life) != (table.epoch, subject.life):
      reset = .restarted
    case .subject(let position) where position.offset <= log.end:
      notesPassed = position.sequence
      let skipsToNewest = options.resumesWithNewest(of: subject)
      placement = .at(max(position.offset, skipsToNewest && log.count > 0 ? log.end - 1 : 0))
    case .merged(let position) where position.isOfLocating(in: table):
      if subject.born >= position.backlog?.began ?? 0 {
        reset = .restarted
      } else {
        placement = position.placement(in: subject, conflating: false) ?? .at(log.end)
      }
    default:
      if bookmark != nil { reset = .unknownID }
      let origin = Origin(options.from, now: table.clock.date)
      let position = MergedPosition(beginningAt: origin, in: table)
      placement = position.placement(in: subject, beginningAt: origin) ?? .at(log.end)
      // What a kind hands out is values alone. Whoever asks for the past is told what happened in it.
      if options.from == nil || options.from == .now { notesPassed = subject.notes.lastSequence }
    }
  }
}

extension MergedPosition {
  /// Whether it is what a reader of one subject gives while the store looks for its starting time.
  fileprivate func isOfLocating(in table: SubjectTable) -> Bool {
    guard let backlog, case .since = backlog.origin else { return false }
    return epoch == table.epoch && passed == 0 && leads.isEmpty && backlog.began <= table.sequence
  }
}
