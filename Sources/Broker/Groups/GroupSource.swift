import Core
import Log
import Signals
import Subjects

/// A group's way through its subjects, or through its pipeline's log. The logs hold each value that it
/// has not been told to let go of.
final class GroupSource {
  enum Event {
    case value(Record, in: Page)
    /// A log has been deleted, with all that it held.
    case loss(of: Name, before: UInt64)
  }

  private static let retryDelay = Interval.seconds(1)

  let holds: DurableReader
  private let source: GroupDefinition.Source
  private let context: LoopContext
  private let wake: () -> Void
  private var reader: (any Reader)?
  /// The one log that it reads, unless it reads a pattern.
  private var log: Name?
  /// What to open, while there is no reader.
  private var start: (from: ReadOptions.Start, bookmark: Bookmark?) = (.start, nil)
  private lazy var retry = Timer(on: context.loop, action: wake)

  init(
    _ source: GroupDefinition.Source, of group: Name, in context: LoopContext,
    wake: @escaping () -> Void
  ) {
    self.source = source
    self.context = context
    self.wake = wake
    holds = context.subjects.readers.makeDurableReader(named: Name(ofGroup: group))
  }

  var isLoading: Bool { reader?.isLoading == true }
  var lag: Int { reader?.lag ?? 0 }
  var bookmark: Bookmark? { reader?.bookmark }

  /// How its one log has ended, once all of that has been read. A pattern never completes.
  var completion: Completion? {
    guard let log, lag == 0, let ending = context.subjects.directory.status(of: log)?.ending else {
      return nil
    }
    context.subjects.views.refresh()
    return lag == 0 ? Completion(ending) : nil
  }

  func stream(of page: Page) -> StreamName {
    if case .pipeline(let name) = source {
      StreamName(pipeline: name)
    } else {
      StreamName(subject: page.subject)
    }
  }

  /// Begins anew. With a bookmark it goes on from there, and otherwise `from` says where.
  func open(from: ReadOptions.Start, after bookmark: Bookmark? = nil) {
    let former = reader.take()
    start = (from, bookmark)
    reader = makeReader()
    former?.close()
  }

  /// Without demand it gives no value.
  func next(demand: Bool) -> Event? {
    if reader == nil, !retry.isSet { reader = makeReader() }
    while let reading = reader?.next(demand: demand ? 1 : 0) {
      switch reading {
      case .record(let record, let page): return .value(record, in: page)
      case .page(let page): return .value(page.records[0], in: page)
      case .signal: continue
      case .end(let ending, let subject, let sequence):
        guard case .pipeline = source else {
          if ending == .deleted { return .loss(of: subject, before: sequence) }
          continue
        }
        // A reader of one log repeats its ending, until the pipeline has another log.
        guard let next = logOfPipeline, next != subject else { return nil }
        open(from: .start)
        return .loss(of: subject, before: .max)
      }
    }
    return nil
  }

  /// Reads a value again. It gives `nil` if the log has gone.
  func reread(
    at place: (log: Name, position: Position), then completion: @escaping ([UInt8]?) -> Void
  ) {
    context.subjects.history.values(of: place.log, from: .after(place.position), limit: 1) {
      [self] result in
      if case .failure(.unavailable) = result {
        return Timer(on: context.loop) { self.reread(at: place, then: completion) }.set(
          after: Self.retryDelay)
      }
      let page = (try? result.get()).flatMap { $0.didRestart || $0.missed > 0 ? nil : $0.page }
      completion(page?.records[0].bytes)
    }
  }

  /// The logs go on holding its values until `holds` is next sealed.
  func close() {
    retry.cancel()
    reader.take()?.close()
  }

  private var logOfPipeline: Name? {
    guard case .pipeline(let name) = source else { return nil }
    return context.registry[name]?.state.withLock(\.standingLog?.subject)
  }

  /// If there is no room for the subject, or this node lacks the pipeline, it tries again later.
  private func makeReader() -> (any Reader)? {
    // What retention removed before the group began is no gap.
    var options = ReadOptions(from: start.from == .start ? .last(.max) : start.from)
    options.resumesExactly = true
    options.readsAhead = true
    var bookmark = start.bookmark
    if bookmark == nil, case .after(let position) = start.from {
      bookmark = Bookmark(after: position)
    }
    let readers = context.subjects.readers
    let opened: (any Reader)?
    if case .subjects(let pattern) = source {
      log = pattern.name
      opened = try? readers.open(
        PatternSelection([PatternSelection.Stream(pattern, options: options)]), after: bookmark,
        maxBookmarkLength: PipelinePosition.maxBookmarkLength, for: holds, wake: wake)
    } else {
      log = logOfPipeline
      opened = log.flatMap {
        try? readers.open($0, options: options, after: bookmark, for: holds, wake: wake)
      }
    }
    if opened == nil { retry.set(after: Self.retryDelay) }
    return opened
  }
}
