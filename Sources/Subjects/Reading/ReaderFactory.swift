package import Core

/// Opens readers on one loop, and works out the places that they go on from.
package struct ReaderFactory {
  let views: LoopViews

  /// Opens a reader of one subject, after `bookmark` if there is one.
  package func open(
    _ name: Name, options: ReadOptions, after bookmark: Bookmark? = nil,
    for durableReader: DurableReader? = nil, wake: @escaping () -> Void
  ) throws(Refusal) -> any Reader {
    try views.withFreshTable { log, table throws(Refusal) in
      let subject = try table.subjectToRead(name, from: views.inbox)
      table.retention.apply(to: subject)
      let start = CursorStart(
        in: subject, after: bookmark ?? options.bookmark, options: options, table: table)
      if start.reset != nil, !subject.hasOwnSequence { try log.requireUpToDate() }

      let offset = start.placement.offset
      let hold = table.readers.hold(
        subject, from: offset, for: durableReader?.name, options: options, isOfPattern: false)
      let cursor = Cursor(
        in: attach(to: subject, at: offset, in: table), start.placement,
        signalsPassed: start.signalsPassed, options: options,
        durability: Cursor.Durability(of: durableReader, hold: hold), wake: wake)
      cursor.reset = start.reset
      return cursor
    }
  }

  /// Opens a reader of all subjects that match, now or later. Its bookmarks are at most
  /// `maxBookmarkLength` bytes long, however many those are.
  package func open(
    _ selection: PatternSelection, after bookmark: Bookmark? = nil, maxBookmarkLength: Int,
    for durableReader: DurableReader? = nil, wake: @escaping () -> Void
  ) throws(Refusal) -> any Reader {
    let reader = try views.withFreshTable { log, table throws(Refusal) in
      let subjects = try subjectsToRead(selection.patterns, in: table)
      for subject in subjects { table.retention.apply(to: subject) }
      let start = MergeStart(
        of: selection, after: bookmark ?? selection.streams.first?.options.bookmark,
        maxLength: maxBookmarkLength, in: table)
      if start.reset != nil { try log.requireUpToDate() }

      let progress = MergeProgress(
        from: start.position, now: table.sequencer.sequence, maxLength: maxBookmarkLength)
      let reader = MergedReader(
        of: selection, from: start, progress: progress, for: durableReader, in: views, wake: wake)
      views.add(reader, in: table)
      for subject in subjects {
        guard let placement = start.placement(in: subject) else {
          if subject.ending == nil { reader.cursors.abandon(incarnation: subject.incarnation) }
          continue
        }
        let hold = table.readers.hold(
          subject, from: placement.offset, for: durableReader?.name,
          options: selection.options(for: subject.name), isOfPattern: true)
        let view = attach(to: subject, at: placement.offset, in: table)
        reader.cursors.add(subject, through: view, at: placement, hold: hold)
      }
      return reader
    }
    reader.didOpen()
    return reader
  }

  package func makeDurableReader(named name: Name) -> DurableReader {
    DurableReader(named: name, in: views.hub)
  }

  /// A bookmark that lies after everything up to a sequence, and no earlier than the given one.
  package func bookmark(_ bookmark: Bookmark, passing sequence: UInt64) -> Bookmark {
    if case .subject(let position) = bookmark, position.sequence >= sequence { return bookmark }
    return views.hub.withTable { table in
      guard var position = bookmark.merged.translated(by: table.sequencer.history.epochs) else {
        return bookmark
      }
      position.pass(sequence)
      position.note(lastStored: table.sequencer.storedSequence)
      return .merged(position)
    }
  }

  /// The sequence just before the first value of these subjects that follows a bookmark.
  package func sequenceBeforeUnread(of pattern: NamePattern, after bookmark: Bookmark) -> UInt64 {
    var options = ReadOptions()
    options.resumesExactly = true
    let selection = PatternSelection([PatternSelection.Stream(pattern, options: options)])
    let reader = try? open(selection, after: bookmark, maxBookmarkLength: .max) {}
    defer { reader?.close() }
    switch reader?.next(demand: 1) {
    case .page(let page): return page.sequence(at: 0) - 1
    case nil where reader?.isLoading == false: return views.sequence
    default: return bookmark.merged.progress.passed
    }
  }

  /// Every subject that matches, once each. Those named outright are created, all or none.
  private func subjectsToRead(_ patterns: [NamePattern], in table: SubjectTable) throws(Refusal)
    -> [Subject]
  {
    let names = Set(patterns.compactMap(\.name))
    try table.catalog.requireRoom(for: names.count { table.catalog[$0] == nil })
    var named: [Subject] = []
    for name in names.sorted() { named.append(try table.subjectToRead(name, from: views.inbox)) }
    let matched = Set(patterns.filter { $0.name == nil }.flatMap(table.catalog.subjects(matching:)))
    return named + matched.subtracting(named).sorted { $0.incarnation < $1.incarnation }
  }

  private func attach(to subject: Subject, at offset: Int, in table: SubjectTable) -> SubjectView {
    views.view(of: table.readers.attach(to: subject, at: offset, from: views.inbox))
  }
}

extension ReadOptions {
  fileprivate var bookmark: Bookmark? {
    if case .after(let position) = from { .subject(position) } else { nil }
  }
}
