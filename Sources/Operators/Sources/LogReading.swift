import Core
import Signals
import Streams

/// A running source that reads a log: a subject's, or a shared pipeline's.
final class LogReading: Operator, PushSource {
  /// What the source needs in order to tell a `retry` downstream where the next attempt resumes.
  private struct RetryProgress {
    let points: ResumePoints
    let stageID: Int
    /// Where this attempt began to read.
    var startBookmark = ""
    /// The sequence of the last value that it emitted.
    var lastTaken: UInt64 = 0
  }

  private var query: LogQuery
  private let item: (Publication) -> Item
  private let context: Context
  private var reader: (any SubjectReader)?
  private var retry: RetryProgress?
  /// Where to open the log at the next poll, after a failure that may have stalled the run.
  private var reopening: LogQuery.Resume?
  /// Set after reporting a subject's failure. The reset that comes when the subject is created
  /// again then says nothing new, and is dropped.
  private var expectsNewIncarnation = false
  /// Set while the run waits for this reader's values to come back from disk.
  private var resume: (() -> Void)?

  init(_ query: LogQuery, in scope: Scope, context: Context, item: @escaping (Publication) -> Item)
    throws(StreamError)
  {
    var query = query
    query.options.beginsAt = context.isAddedByEdit ? nil : scope.start?.sequence
    query.options.seesOwnPublishes = scope.hasAssign
    self.query = query
    self.item = item
    self.context = context
    retry = scope.resumePoints.map { RetryProgress(points: $0, stageID: context.stageID) }
    guard !context.isRestoring else { return }
    let kept = retry?.points.take(for: query.address, at: context.stageID)
    defer { kept?.cancel() }
    try open(at: kept.map { LogQuery.Resume(bookmark: $0.bookmark) })
  }

  deinit {
    if let retry, let failure = context.propagatingFailure {
      saveResumePoint(after: failure, in: retry)
    }
    reader?.cancel()
    resume?()
  }

  /// The position of a top-level source is kept outside its stage, so only an inner one has state
  /// that an edit could lose.
  var holdsState: Bool { query.site == nil }

  func poll(demand: Bool, in context: Context) throws(Halt) -> Poll {
    if let reopening {
      do { try open(at: reopening) } catch { throw .failed(error, context.order) }
    }
    if demand, context.mustWaitForMemory() { return .pending }
    while let event = reader?.next(demand: demand) {
      switch event {
      case .value(let publication):
        context.meter.spend(bytes: publication.bytes.count)
        retry?.lastTaken = publication.sequence
        expectsNewIncarnation = false
        return .value(item(publication))
      case .signal(.reset, _) where expectsNewIncarnation: expectsNewIncarnation = false
      case .signal(.completion(.finished), let sequence):
        return .finished(EventOrder(sequence: sequence))
      case .signal(.completion(.failure(let error)), let sequence):
        reopening = reader.map { LogQuery.Resume(bookmark: $0.bookmark) }
        expectsNewIncarnation = true
        throw .failed(error, EventOrder(sequence: sequence))
      case .signal(let signal, _): context.report(signal)
      }
      try context.yieldIfExhausted()
    }
    guard demand, reader?.isLoading == true else { return .pending }
    resume = resume ?? context.suspend(publishing: false)
    throw .yield
  }

  /// Its last poll gave a value, so it is open and expects no new incarnation.
  var pushRoute: PushRoute { retry == nil ? .source(self) : .blocked }

  func pushValues(to body: (inout Item) -> Bool) {
    let meter = context.meter
    reader?.takeValues { [makeItem = item] publication in
      meter.spend(bytes: publication.bytes.count)
      var item = makeItem(publication)
      return body(&item)
    }
  }

  func transfer(_ archive: Archive, in context: Context) {
    var bookmark = reopening?.bookmark ?? reader?.bookmark
    var address = (reopening?.formerAddress ?? query.address).description
    var startBookmark = retry?.startBookmark ?? ""
    var lastTaken = retry?.lastTaken ?? 0
    archive.transfer(&bookmark)
    if archive.version >= 2 {
      archive.transfer(&address)
      archive.transfer(&expectsNewIncarnation)
      archive.transfer(&startBookmark)
      archive.transfer(&lastTaken)
    } else {
      var failureToOpen: StreamError?
      archive.transfer(&failureToOpen)
    }
    guard archive.isRestoring else { return }
    var place = LogQuery.Resume(bookmark: bookmark ?? "")
    if address != query.address.description {
      place.formerAddress = LogAddress(address)
      // What it did not read before, it reads from the edit on.
      query.options.beginsAt = nil
    } else if !startBookmark.isEmpty {
      retry?.startBookmark = startBookmark
      retry?.lastTaken = lastTaken
    }
    // If it cannot be opened now, the first poll tries again and reports that.
    reopening = place
    try? open(at: place)
  }

  /// Opens a reader. The previous one is cancelled only afterwards, so that retention cannot remove
  /// its values in between.
  private func open(at place: LogQuery.Resume?) throws(StreamError) {
    var query = query
    query.resume = place
    let opened = try context.environment.read(query) { [weak self, context] in
      context.wake()
      self?.resume.take()?()
    }
    reader?.cancel()
    reader = opened
    reopening = nil
    if retry?.startBookmark == "" { retry?.startBookmark = opened.bookmark }
  }

  /// Leaves a reader for the next attempt, just after the value that caused the failure. Any later
  /// values that this attempt had taken are thus read again.
  private func saveResumePoint(after failure: End, in retry: RetryProgress) {
    guard let reader else { return }
    // The next attempt has fresh state, so it needs a current value again, unless that value is
    // what caused the failure.
    guard !reader.isState || retry.lastTaken == failure.causeSequence else { return }
    var rewound = query
    rewound.resume = LogQuery.Resume(bookmark: retry.startBookmark)
    rewound.resume?.passing = failure.causeSequence
    let hasReadPastFailure = failure.causeSequence != 0 && retry.lastTaken > failure.causeSequence
    let earlier = hasReadPastFailure ? try? context.environment.read(rewound, wake: {}) : nil
    // Retention may have removed values that the run had already committed. A bookmark cannot
    // record that, so the gap is reported now.
    if let gap = earlier?.takeUntoldGap() {
      context.report(gap)
    }
    retry.points.keep(earlier ?? reader, of: query.address, at: retry.stageID)
    if earlier == nil { self.reader = nil }
  }
}

extension Item {
  init(_ publication: Publication) {
    self.init(
      Payload(minified: publication.bytes), order: EventOrder(sequence: publication.sequence),
      time: publication.time,
      hops: publication.hops, sequence: publication.sequence)
  }
}
