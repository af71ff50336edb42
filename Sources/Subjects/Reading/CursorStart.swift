import Core
import Log
import Signals

/// How a reader of one subject begins: as a new subscriber, or from a bookmark.
struct CursorStart {
  private(set) var placement: Cursor.Placement
  private(set) var reset: ResetReason?
  /// The signals up to this sequence are behind it. If `nil`, that follows from where it is placed.
  private(set) var signalsPassed: UInt64?

  init(in subject: Subject, after bookmark: Bookmark?, options: ReadOptions, table: SubjectTable) {
    let log = subject.log
    let epochs = table.sequencer.history.epochs
    placement = .at(log.start)
    switch bookmark {
    // The reader was there before the subject was, and is owed all of it.
    case .subject(let position)
    where position.incarnation == Subject.provisional
      && epochs.contains(position.sequence, of: position.epoch):
      if table.catalog.tombstones.mayHold(subject.name, since: position.sequence) {
        reset = .restarted
      } else {
        placement = .at(0)
      }
    case .subject(let position) where subject.contains(position, by: epochs):
      signalsPassed = position.sequence
      let skipsToNewest = options.resumesWithNewest(of: subject)
      placement = .at(max(position.offset, skipsToNewest && log.count > 0 ? log.end - 1 : 0))
    case .subject:
      reset = .restarted
    case .merged(let position) where options.resumesExactly || position.isPendingTimeLookup:
      resume(in: subject, after: position, table: table)
    case .merged, nil:
      if bookmark != nil { reset = .unknownID }
      let origin = Origin(options.from, in: table)
      if let began = options.beginsAt,
        beginEarlier(at: began, by: origin, in: subject, options: options, table: table)
      {
        return
      }
      let position = MergedPosition(beginningAt: origin, in: table)
      placement = position.placement(in: subject, beginningAt: origin) ?? .at(log.end)
      // A default start replays only values. An explicit `from` also replays the signals among
      // them.
      if options.from == nil || options.from == .now {
        signalsPassed = subject.signals.lastSequence
      }
    }
  }

  /// Begins as if it had subscribed at a past sequence. Returns `false` if that is no different from now.
  private mutating func beginEarlier(
    at sequence: UInt64, by origin: Origin, in subject: Subject, options: ReadOptions,
    table: SubjectTable
  ) -> Bool {
    guard options.mayBeginEarlier(in: subject), sequence < subject.log.tail.sequence else {
      return false
    }
    let position = MergedPosition(beginningAt: origin, asOf: sequence, in: table)
    placement = position.placement(in: subject, conflating: false) ?? .at(subject.log.end)
    if options.from == nil || options.from == .now { signalsPassed = sequence }
    return true
  }

  private mutating func resume(
    in subject: Subject, after merged: MergedPosition, table: SubjectTable
  ) {
    guard let position = merged.translated(by: table.sequencer.history.epochs),
      position.seen <= table.sequencer.sequence || subject.hasOwnSequence,
      subject.creationSequence < position.seen
        || !table.catalog.tombstones.mayHold(subject.name, since: position.seen)
    else {
      reset = .restarted
      return
    }
    placement = position.placement(in: subject, conflating: false) ?? .at(subject.log.end)
  }
}

extension MergedPosition {
  /// Whether it is what a reader of one subject gives while the store looks for its starting time.
  fileprivate var isPendingTimeLookup: Bool {
    guard case .since = progress.backlog?.origin else { return false }
    return progress.passed == 0 && earlyPlaces.isEmpty && tags.isEmpty
  }
}
