import Subjects

/// Where an `always` run stood in the logs that it read, so that the next one can go on from there.
final class Places {
  typealias Place = (key: Key, bookmark: Bookmark)
  /// A reader's last value, and the place before that.
  typealias LastValue = (sequence: UInt64, before: Bookmark)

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
    let last: LastValue?
    /// Whether the log is a `currentValue` or a `future`, whose last value stays true.
    let isState: Bool
  }

  private(set) var kept: [Place] = []
  /// The readers of the current run.
  private var closed: [Progress] = []
  private var open: [RunSource] = []

  /// A restored run opens those of `readers` again that were open.
  init(kept: [Place] = [], readers: [Progress] = []) { (self.kept, closed) = (kept, readers) }

  var readers: [Progress] { closed + open.compactMap(\.progress) }

  /// The place for a reader that is being opened. Each is given out once.
  func take(for key: Key) -> Bookmark? {
    let index = kept.firstIndex { $0.key == key } ?? kept.firstIndex { $0.key.log == key.log }
    return index.map { kept.remove(at: $0).bookmark }
  }

  /// A source that is restored, or that `retry` subscribes to again, takes over from the one before.
  /// Returns that one's last value if it goes on from there.
  func didOpen(_ source: RunSource, under key: Key) -> LastValue? {
    open.append(source)
    let earlier = closed.firstIndex { $0.key == key }.map { closed.remove(at: $0) }
    return earlier.flatMap { $0.end == source.progress?.end ? $0.last : nil }
  }

  func willClose(_ source: RunSource) {
    open.removeAll { $0 === source }
    if let progress = source.progress { closed.append(progress) }
  }

  /// The next run goes on after the value that failed this one. If that is not known, it is taken to
  /// be the newest that the run took. A later one was only taken ahead, and is read again.
  func runDidFail(on culprit: UInt64?) {
    let culprit = culprit ?? closed.compactMap(\.last?.sequence).max()
    kept += places { progress, sequence in
      sequence > culprit ?? .max || (isNeededAgain(progress) && sequence != culprit)
    }
  }

  /// Places that the run did not take up are of logs that it does not read, and are dropped.
  func runWasReplaced() { kept = places { progress, _ in isNeededAgain(progress) } }

  func forget() { (kept, closed) = ([], []) }

  /// Fresh state has lost what it knew of a current value, and other inputs may be waiting for it.
  private func isNeededAgain(_ progress: Progress) -> Bool { progress.isState && closed.count > 1 }

  private func places(rereading isReread: (Progress, UInt64) -> Bool) -> [Place] {
    defer { closed = [] }
    return closed.map { progress in
      guard let last = progress.last, isReread(progress, last.sequence) else {
        return (progress.key, progress.end)
      }
      return (progress.key, last.before)
    }
  }
}
