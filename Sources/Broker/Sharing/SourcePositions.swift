import Core
import Operators
import Streams
import Subjects

/// Where a standing run's top-level sources stand in their logs.
///
/// A snapshot has that too. These are for a source that cannot go on from one: in a run with fresh
/// state, or after an edit that has moved it.
final class SourcePositions {
  typealias Place = (key: Key, bookmark: Bookmark)

  struct Key: Equatable {
    /// The subject, pattern or shared pipeline.
    let log: String
    /// Tells two readers of one log apart, for as long as the definition keeps its shape.
    let site: String
  }

  /// How far a reader has come.
  struct Progress {
    let key: Key
    let end: Bookmark
    /// The place before its last value, if that stays true, as a `currentValue` subject's does.
    let beforeState: Bookmark?
  }

  /// For sources that have yet to be opened.
  private(set) var kept: [Place]
  /// Where a source begins if it has no place, in a run that was rebuilt or restarted.
  private(set) var start: ReadOptions.Start?
  /// What the top-level sources of the run's definition read.
  var wanted = Pipeline.TopLevelLogs()
  /// The readers of the current run.
  private var closed: [Progress]
  private var open: [RunSource] = []

  /// A restored run opens those of `readers` again that were open.
  init(kept: [Place] = [], readers: [Progress] = [], start: ReadOptions.Start? = nil) {
    self.kept = kept
    self.start = start
    closed = readers
  }

  var readers: [Progress] { closed + open.compactMap(\.progress) }

  /// The place for a reader that is being opened. Each is given out once.
  func take(for key: Key) -> Bookmark? {
    let index = kept.firstIndex { $0.key == key } ?? kept.firstIndex { $0.key.log == key.log }
    return index.map { kept.remove(at: $0).bookmark }
  }

  /// The places of sources that the definition no longer has, from which others may take over.
  func unclaimed(overlapping pattern: NamePattern) -> [(pattern: NamePattern, bookmark: Bookmark)] {
    kept.compactMap { key, bookmark in
      guard let former = NamePattern(key.log), former.overlaps(pattern),
        !wanted.subjects.contains(former)
      else { return nil }
      return (former, bookmark)
    }
  }

  /// Once a run has subscribed, keeps only the places of what it may come to read later, as `concat` does.
  func dropUnwanted() {
    let opened = Set(readers.map(\.key.log))
    let awaited = wanted.subjects.filter { !opened.contains($0.description) }
    kept.removeAll { key, _ in
      switch LogAddress(key.log) {
      case _ where opened.contains(key.log): true
      case .subjects(let pattern):
        !wanted.hasComputedName && !awaited.contains(where: pattern.overlaps)
      case .pipeline(let name, _): !wanted.pipelines.contains(name)
      case nil: true
      }
    }
  }

  /// It holds only for the first time that a source is subscribed to.
  func start(for key: Key) -> ReadOptions.Start? {
    start == nil || closed.contains { $0.key == key } ? nil : start
  }

  /// A source that is restored, or that `retry` subscribes to again, takes over from the one before.
  /// Returns that one's `beforeState` if it goes on from there.
  func didOpen(_ source: RunSource, under key: Key) -> Bookmark? {
    let earlier = readers.first { $0.key.log == key.log && $0.beforeState != nil }
    closed.removeAll { $0.key == key }
    open.append(source)
    return earlier.flatMap { $0.end == source.progress?.end ? $0.beforeState : nil }
  }

  func willClose(_ source: RunSource) {
    open.removeAll { $0 === source }
    guard let progress = source.progress, !open.contains(where: { $0.key == progress.key }) else {
      return
    }
    closed.removeAll { $0.key == progress.key }
    closed.append(progress)
  }

  /// Lets `restore` open a run whose sources may stand at other sites than before.
  func offer<Failure>(afterEdit isEdited: Bool, to restore: () throws(Failure) -> Void)
    throws(Failure)
  {
    let keptBefore = kept
    let closedBefore = closed
    kept += readers.map { ($0.key, $0.end) }
    do {
      try restore()
    } catch {
      kept = keptBefore
      closed = closedBefore
      throw error
    }
    guard isEdited else {
      kept = keptBefore
      return
    }
    closed = []
    start = nil
    dropUnwanted()
  }

  /// For a run with fresh state that goes on from here, once the readers of the last have closed.
  ///
  /// It has lost what it knew of a current value, and other inputs may be waiting for that.
  func keepForFreshState() {
    let hasSeveralSources = closed.count > 1
    if !closed.isEmpty {
      kept = closed.map { ($0.key, hasSeveralSources ? $0.beforeState ?? $0.end : $0.end) }
    }
    closed = []
    start = nil
  }

  /// For a run whose sources begin anew: at `start`, or else each by its own rule.
  func forget(startingAt start: ReadOptions.Start? = nil) {
    kept = []
    closed = []
    self.start = start
  }
}
