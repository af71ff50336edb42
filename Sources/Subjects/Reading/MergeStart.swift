import Core
import Log
import Signals

/// How a merged reader begins in each of its patterns: as a new subscriber, or from a bookmark.
struct MergeStart {
  private typealias Progress = MergedPosition.Progress

  private(set) var position: MergedPosition
  private(set) var reset: ResetReason?
  /// The subjects that went away since the bookmark, with something that the reader had yet to get.
  private(set) var tombstones: [Tombstone] = []
  /// Whether there may be more of those than have a tombstone.
  private(set) var hasUnknownGap = false
  private let selection: PatternSelection
  /// For each pattern, the rule by which it begins now, or `nil` if it resumes.
  private var origins: [Origin?] = []

  init(
    of selection: PatternSelection, after bookmark: Bookmark?, maxLength: Int,
    in table: SubjectTable
  ) {
    self.selection = selection
    position = MergedPosition(epoch: table.sequencer.history.epochs.current, progresses: [])
    guard let bookmark else {
      begin(after: nil, in: table)
      return
    }
    guard let resumed = bookmark.merged.translated(by: table.sequencer.history.epochs) else {
      reset = .restarted
      begin(after: nil, at: .oldest, in: table)
      return
    }
    begin(after: resumed, in: table)
    // Each change of patterns before the last one's backlog is through makes the position longer.
    let isTooLong =
      selection.namesPatterns && position.groups.count > 1 && position.length > maxLength
    guard resumed.seen <= table.sequencer.sequence, !isTooLong else {
      reset = .unknownID
      begin(after: nil, in: table)
      return
    }
    findTombstones(in: table)
  }

  func placement(in subject: Subject) -> Cursor.Placement? {
    let index = leadingPattern(among: selection.indices(matching: subject.name)) ?? 0
    var own = position
    own.progress = position.progress(ofPatternAt: index)
    own.groups = []
    let options = selection.streams[index].options
    // One that begins in the past finds its place as one that resumes does.
    if let origin = origins[index], options.beginsAt == nil || !options.mayBeginEarlier(in: subject)
    {
      return own.placement(in: subject, beginningAt: origin)
    }
    return own.placement(in: subject, conflating: options.resumesWithNewest(of: subject))
  }

  /// Of several patterns that match a subject, the one that has been read the longest decides.
  private func leadingPattern(among indices: [Int]) -> Int? {
    func rank(_ index: Int) -> (Int, UInt64) {
      (origins[index] == nil ? 0 : 1, position.progress(ofPatternAt: index).backlog?.began ?? 0)
    }
    return indices.min { rank($0) < rank($1) }
  }

  private mutating func begin(
    after resumed: MergedPosition?, at origin: Origin? = nil, in table: SubjectTable
  ) {
    let tags = selection.namesPatterns ? selection.patterns.map(PatternTag.init) : []
    var progresses: [Progress] = []
    origins = []
    for (index, stream) in selection.streams.enumerated() {
      let isByTag = !tags.isEmpty && resumed?.tags.isEmpty == false
      if let resumed, let old = isByTag ? resumed.tags.firstIndex(of: tags[index]) : index {
        origins.append(nil)
        progresses.append(resumed.progress(ofPatternAt: old))
      } else {
        let origin = origin ?? Origin(stream.options.from, in: table)
        let began = min(stream.options.beginsAt ?? .max, table.sequencer.sequence)
        origins.append(origin)
        progresses.append(Progress(beginningAt: origin, asOf: began))
      }
    }
    position = MergedPosition(epoch: position.epoch, progresses: progresses)
    position.earlyPlaces = resumed?.earlyPlaces ?? []
    position.tags = tags
  }

  private mutating func findTombstones(in table: SubjectTable) {
    let resumed = origins.indices.filter { origins[$0] == nil }.map {
      (pattern: selection.streams[$0].pattern, progress: position.progress(ofPatternAt: $0))
    }
    guard let earliest = resumed.map(\.progress.passed).min() else { return }
    tombstones = table.catalog.tombstones.tombstones(after: earliest) { tombstone in
      resumed.contains { pattern, progress in
        tombstone.sequence > progress.passed
          && tombstone.deletionSequence > progress.backlog?.began ?? 0
          && pattern.matches(tombstone.name)
      }
    }
    hasUnknownGap = resumed.contains { pattern, progress in
      // A subject that was there before, and still is, has had no other incarnation in between.
      let creationSequence = pattern.name.flatMap { table.catalog[$0]?.creationSequence }
      return creationSequence ?? .max >= progress.seen
        && table.catalog.tombstones.mayHaveForgotten(pattern, after: progress.seen)
    }
  }
}

extension Bookmark {
  var merged: MergedPosition {
    switch self {
    case .merged(let position): position
    case .subject(let position): MergedPosition(after: position)
    }
  }
}
