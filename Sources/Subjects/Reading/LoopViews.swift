package import Core
import Log

/// One loop's views of the subjects that it reads. It belongs to that loop.
///
/// All views are refreshed together, so the loop sees every subject as it was at one sequence. That
/// is what lets a reader of many subjects go in the order of publishing without the lock.
package final class LoopViews {
  let loop: Loop
  let hub: SubjectHub
  let inbox: Inbox
  /// Paces the merged readers that leave many subjects.
  let departures: Pacer
  /// The store's sequence as this loop's readers see it.
  package private(set) var sequence: UInt64 = 0
  /// As in `Sequencer`, at that sequence.
  private(set) var storedSequence: UInt64?
  /// The epoch at that sequence. It is `nil` until the loop has looked.
  private(set) var epoch: Epoch?
  /// The values that this loop's readers have missed.
  package private(set) var missed = 0
  /// By the identity of their attachments.
  private var views: [ObjectIdentifier: SubjectView] = [:]
  /// Those of them that have cursors.
  private var activeViews: Set<SubjectView> = []
  /// The merged readers, which may be resting in any subject that matches.
  private var mergedReaders = PatternTrie<Set<MergedReader>>()
  /// The changes that resting readers have yet to be told of.
  private var untoldChanges: [ViewChange] = []
  /// Readers at the same place are woken one after another, so remembering one page serves them all.
  private var lastPage: (page: Page, offsets: Range<Int>)?

  init(on loop: Loop, hub: SubjectHub, inbox: Inbox) {
    self.loop = loop
    self.hub = hub
    self.inbox = inbox
    departures = Pacer(on: loop)
  }

  package func countMissed(_ count: Int) { missed = missed.saturatingAdding(count) }

  /// Lets this loop's readers see everything that has been committed.
  package func refresh() { withFreshTable { _, _ in } }

  /// Like `refresh`, and returns a date before which nothing more will be published.
  package func refresh(needing needed: Timestamp?) -> Timestamp {
    withFreshTable { log, table in
      let clock = table.sequencer.history.clock
      return clock.date(of: log.settledTime(needing: needed.map(clock.time)))
    }
  }

  /// How many values this loop's readers have yet to take: all of them, and the one with the most.
  package var lag: (total: Int, most: Int) {
    refresh()
    var lag = (total: 0, most: 0)
    func count(_ lags: some Sequence<Int>) {
      for each in lags { lag = (lag.total.saturatingAdding(each), max(lag.most, each)) }
    }
    for view in activeViews { count(view.lags) }
    for reader in Set(mergedReaders.entries.flatMap(\.value)) { count(reader.cursors.restingLags) }
    return lag
  }

  /// For those of these subjects that this loop reads, the most that one reader has yet to take.
  package func lags(of names: Set<Name>) -> [Name: Int] {
    let wanted = withFreshTable { _, table in
      names.flatMap { table.catalog[$0]?.readers.attachments ?? [] }
        .compactMap { views[ObjectIdentifier($0)] }
    }
    return wanted.reduce(into: [:]) { lags, view in
      let resting = readers(restingIn: view).map { $0.cursors.restingLag(in: view) }
      lags[view.name] = (view.lags + resting).max() ?? 0
    }
  }

  /// Runs `body` under the lock with all of this loop's views up to date, then wakes their readers.
  func withFreshTable<Result, Failure>(
    _ body: (any CommitLog, SubjectTable) throws(Failure) -> Result
  ) throws(Failure) -> Result {
    var changed: [SubjectView] = []
    var matched: [MergedCursors] = []
    defer {
      tellRestingReaders()
      for view in changed { view.wakeCursors() }
      for cursors in matched { cursors.wake?() }
    }
    return try hub.withLog { log, table throws(Failure) in
      sequence = table.sequencer.sequence
      storedSequence = table.sequencer.storedSequence
      epoch = table.sequencer.history.epochs.current
      let news = table.notifier.takeReaderNews(from: inbox)
      for attachment in news.stale {
        guard let view = views[ObjectIdentifier(attachment)] else { continue }
        if view.restingReaders > 0 {
          untoldChanges.append(ViewChange(of: view, to: attachment.subject))
        }
        view.snapshot = SubjectView.Snapshot(of: attachment.subject)
        changed.append(view)
      }
      for match in news.matches {
        guard let cursors = match.watch.reader?.cursors else { continue }
        let view = view(of: match.attachment)
        cursors.add(match.attachment.subject, through: view, at: .at(0), hold: match.hold)
        view.cursorDidMove()
        matched.append(cursors)
      }
      return try body(log, table)
    }
  }

  /// The view for a reader that is about to be added to it.
  func view(of attachment: Attachment) -> SubjectView {
    if let view = views[ObjectIdentifier(attachment)] { return view }
    let view = SubjectView(of: attachment, in: self)
    views[ObjectIdentifier(attachment)] = view
    return view
  }

  func viewDidGainCursors(_ view: SubjectView) { activeViews.insert(view) }

  func viewDidLoseCursors(_ view: SubjectView) {
    activeViews.remove(view)
    forgetIfUnread(view)
  }

  /// Adds a merged reader that is about to take its places, within `withFreshTable`.
  func add(_ reader: MergedReader, in table: SubjectTable) {
    // It must not hear of changes from before it began.
    tellRestingReaders()
    table.readers.insert(reader.watch)
    for pattern in reader.watch.selection.patterns { mergedReaders.insert(reader, at: pattern) }
  }

  /// Takes a merged reader out, and out of the subjects in which it rests.
  func remove(_ reader: MergedReader) {
    withFreshTable { _, table in
      tellRestingReaders()
      let patterns = reader.watch.selection.patterns
      table.readers.remove(reader.watch)
      for pattern in patterns { mergedReaders.remove(reader, at: pattern) }
      let left = reader.cursors.stopResting {
        patterns.flatMap(table.catalog.subjects(matching:)).compactMap { subject in
          let attachment = subject.readers.attachments.first { $0.inbox === inbox }
          return subject.ending == nil ? attachment.flatMap { views[ObjectIdentifier($0)] } : nil
        }
      }
      for view in left {
        view.cursorDidMove()
        forgetIfUnread(view)
        table.detach(view.attachment[table])
      }
    }
  }

  private func forgetIfUnread(_ view: SubjectView) {
    if !view.hasReaders { views[view.attachment.id] = nil }
  }

  /// The merged readers that may be resting there, some perhaps twice.
  private func readers(restingIn view: SubjectView) -> [MergedReader] {
    view.restingReaders > 0 ? mergedReaders.entries(matching: view.name).flatMap(\.value) : []
  }

  private func tellRestingReaders() {
    while let change = untoldChanges.popLast() {
      for reader in readers(restingIn: change.view) { reader.cursors.viewDidChange(change) }
    }
  }

  func slice(of view: SubjectView, offsets: Range<Int>, bytes: Int) -> Slice {
    if let lastPage, lastPage.offsets == offsets,
      lastPage.page.start.incarnation == view.snapshot.incarnation
    {
      return .resident(lastPage.page)
    }
    let slice = view.withSubject { subject, table in
      Slice(of: subject, offsets: offsets, bytes: bytes, in: table.sequencer.history)
    }
    if case .resident(let page) = slice { lastPage = (page, offsets) }
    return slice
  }
}
