package import Core

/// One loop's views of the subjects that it reads. It belongs to that loop.
///
/// All views are refreshed together, so the loop sees every subject as it was at one sequence. That
/// is what lets a reader of many subjects go in the order of publishing without the lock.
package final class LoopViews {
  let loop: Loop
  let hub: SubjectHub
  let inbox: Inbox
  /// The store's sequence as this loop's readers see it.
  package private(set) var sequence: UInt64 = 0
  /// As in `Sequencer`, at that sequence.
  private(set) var storedSequence: UInt64?
  /// The values that this loop's readers have missed.
  package private(set) var missed = 0
  /// By the identity of their attachments.
  private var views: [ObjectIdentifier: SubjectView] = [:]
  /// Readers at the same place are woken one after another, so remembering one page serves them all.
  private var lastPage: (page: Page, offsets: Range<Int>)?

  init(on loop: Loop, hub: SubjectHub, inbox: Inbox) {
    self.loop = loop
    self.hub = hub
    self.inbox = inbox
  }

  package func countMissed(_ count: Int) { missed = missed.saturatingAdding(count) }

  /// Lets this loop's readers see everything that has been committed.
  package func refresh() { withFreshTable { _, _ in } }

  /// How many values this loop's readers have yet to take: all of them, and the one with the most.
  package var lag: (total: Int, most: Int) {
    refresh()
    return views.values.lazy.flatMap(\.lags).reduce((total: 0, most: 0)) {
      ($0.total.saturatingAdding($1), max($0.most, $1))
    }
  }

  /// For those of these subjects that this loop reads, the most that one reader has yet to take.
  package func lags(of names: Set<Name>) -> [Name: Int] {
    let wanted = withFreshTable { _, table in
      names.flatMap { table.catalog[$0]?.readers.attachments ?? [] }
        .compactMap { views[ObjectIdentifier($0)] }
    }
    return Dictionary(uniqueKeysWithValues: wanted.map { ($0.name, $0.lags.max() ?? 0) })
  }

  /// Runs `body` under the lock with all of this loop's views up to date, then wakes their readers.
  func withFreshTable<Result, Failure>(
    _ body: (any CommitLog, SubjectTable) throws(Failure) -> Result
  ) throws(Failure) -> Result {
    var changed: [SubjectView] = []
    defer { for view in changed { view.wakeCursors() } }
    return try hub.withLog { log, table throws(Failure) in
      sequence = table.sequencer.sequence
      storedSequence = table.sequencer.storedSequence
      let news = table.notifier.takeReaderNews(from: inbox)
      for attachment in news.stale {
        guard let view = views[ObjectIdentifier(attachment)] else { continue }
        view.snapshot = SubjectView.Snapshot(of: attachment.subject)
        changed.append(view)
      }
      for match in news.matches {
        let view = view(of: match.attachment)
        match.watch.reader?.add(view, .at(0), hold: match.hold)
        changed.append(view)
      }
      return try body(log, table)
    }
  }

  /// The view for a cursor that is about to be added to it. The other views must be fresh.
  func view(of attachment: Attachment) -> SubjectView {
    let view = views[ObjectIdentifier(attachment)] ?? SubjectView(of: attachment, in: self)
    view.snapshot = SubjectView.Snapshot(of: attachment.subject)
    views[ObjectIdentifier(attachment)] = view
    return view
  }

  func remove(_ view: SubjectView) { views[view.attachment.id] = nil }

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
