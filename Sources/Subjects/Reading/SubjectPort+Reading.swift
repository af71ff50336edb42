package import Core
import Log

extension SubjectPort {
  /// Opens a reader of one subject, after `bookmark` if there is one.
  package func read(
    _ name: Name, options: ReadOptions, after bookmark: Bookmark? = nil,
    for durableReader: DurableReader? = nil, wake: @escaping () -> Void
  ) throws(Refusal) -> any Reader {
    try withFreshTable { table throws(Refusal) in
      let subject = try table.subjectToRead(name, from: inbox)
      table.applyRetention(to: subject)
      let start = CursorStart(
        in: subject, after: bookmark ?? options.bookmark, options: options, table: table)
      if start.reset != nil, !subject.isNodesOwn { try table.requireTouch() }
      let offset = start.placement.offset
      let hold = table.hold(
        subject, from: offset, for: durableReader?.name, options: options, isOfPattern: false)
      let cursor = Cursor(
        in: attach(to: subject, at: offset, in: table), start.placement,
        signalsPassed: start.signalsPassed, options: options,
        durability: CursorRareState.Durability(of: durableReader, hold: hold), port: self,
        wake: wake)
      cursor.reset = start.reset
      return cursor
    }
  }

  /// Opens a reader of all subjects that match, now or later. Its bookmarks are at most
  /// `maxBookmarkLength` bytes long, however many those are.
  package func read(
    _ selection: PatternSelection, after bookmark: Bookmark? = nil, maxBookmarkLength: Int,
    for durableReader: DurableReader? = nil, wake: @escaping () -> Void
  ) throws(Refusal) -> any Reader {
    let reader = try withFreshTable { table throws(Refusal) in
      let subjects = try table.subjectsToRead(selection.patterns, from: inbox)
      for subject in subjects { table.applyRetention(to: subject) }
      let start = MergeStart(
        of: selection, after: bookmark ?? selection.streams.first?.options.bookmark,
        maxLength: maxBookmarkLength, in: table)
      if start.reset != nil { try table.requireTouch() }
      let reader = MergedReader(
        of: selection, from: start,
        progress: MergeProgress(
          from: start.position, now: table.sequence, maxLength: maxBookmarkLength),
        for: durableReader, port: self, wake: wake)
      for subject in subjects {
        guard let placement = start.placement(in: subject) else { continue }
        let hold = table.hold(
          subject, from: placement.offset, for: durableReader?.name,
          options: selection.options(for: subject.name), isOfPattern: true)
        reader.add(attach(to: subject, at: placement.offset, in: table), placement, hold: hold)
      }
      table.watches.insert(reader.watch)
      return reader
    }
    reader.didOpen()
    return reader
  }

  /// A bookmark that lies after everything up to a sequence, and no earlier than the given one.
  package func bookmark(_ bookmark: Bookmark, passing sequence: UInt64) -> Bookmark {
    if case .subject(let position) = bookmark, position.sequence >= sequence { return bookmark }
    return hub.withTable { table in
      guard var position = bookmark.merged.translated(by: table.history.epochs) else {
        return bookmark
      }
      position.pass(sequence)
      position.note(lastStored: table.isPersistent ? table.storedSequence : nil)
      return .merged(position)
    }
  }

  /// The sequence just before the first value of these subjects that follows a bookmark.
  package func sequenceBeforeUnread(of pattern: NamePattern, after bookmark: Bookmark) -> UInt64 {
    var options = ReadOptions()
    options.resumesExactly = true
    let selection = PatternSelection(
      [PatternSelection.Stream(pattern, options: options)], takesOneAhead: false)
    let reader = try? read(selection, after: bookmark, maxBookmarkLength: .max, for: nil) {}
    defer { reader?.close() }
    switch reader?.next(demand: 1) {
    case .page(let page): return page.sequence(at: 0) - 1
    case nil where reader?.isLoading == false: return sequence
    default: return bookmark.merged.progress.passed
    }
  }

  private func attach(to subject: Subject, at offset: Int, in table: SubjectTable) -> SubjectView {
    let view = table.attachReader(to: subject, at: offset, from: inbox)
    view.snapshot = subject.snapshot
    return view
  }
}

extension SubjectTable {
  /// To a node that is cut off from its cluster, an id from the others looks like no id of Weir's.
  fileprivate func requireTouch() throws(Refusal) {
    if cluster != nil, let error = failure?.error {
      throw .unavailable(error)
    }
  }
}

extension ReadOptions {
  fileprivate var bookmark: Bookmark? {
    if case .after(let position) = from { .subject(position) } else { nil }
  }
}
