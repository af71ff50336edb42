package import Core
import Log

extension SubjectPort {
  /// Opens a reader of one subject, after `bookmark` if there is one.
  package func read(
    _ name: Name, options: ReadOptions, after bookmark: Bookmark? = nil,
    wake: @escaping () -> Void
  ) throws(Refusal) -> any Reader {
    try withFreshTable { table throws(Refusal) in
      let subject = try table.subjectToRead(name, from: inbox)
      table.applyRetention(to: subject)
      let start = CursorStart(
        in: subject, after: bookmark ?? options.bookmark, options: options, table: table)
      if start.reset != nil, !subject.isNodesOwn { try table.requireTouch() }
      let cursor = Cursor(
        in: attach(to: subject, at: start.placement.offset, in: table), start.placement,
        notesPassed: start.notesPassed, options: options, port: self, wake: wake)
      cursor.reset = start.reset
      return cursor
    }
  }

  /// Opens a reader of all subjects that match, now or later. Its bookmarks are at most
  /// `maxBookmarkLength` bytes long, however many those are.
  package func read(
    _ patterns: [NamePattern], options: ReadOptions, after bookmark: Bookmark? = nil,
    maxBookmarkLength: Int, wake: @escaping () -> Void
  ) throws(Refusal) -> any Reader {
    try withFreshTable { table throws(Refusal) in
      let subjects = try table.subjectsToRead(patterns, from: inbox)
      for subject in subjects { table.applyRetention(to: subject) }
      let start = MergeStart(
        after: bookmark ?? options.bookmark, origin: Origin(options.from, now: loop.date),
        patterns: patterns, in: table)
      if start.reset != nil { try table.requireTouch() }
      let reader = MergedReader(
        watching: patterns,
        progress: MergeProgress(
          from: start.position, now: table.sequence, maxLength: maxBookmarkLength),
        options: options, port: self, wake: wake)
      reader.reset = start.reset
      for grave in start.graves { reader.graves.append(grave) }
      for subject in subjects {
        guard let placement = start.placement(in: subject, options: options) else { continue }
        reader.add(attach(to: subject, at: placement.offset, in: table), placement)
      }
      table.watches.insert(reader.watch)
      return reader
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
