import Subjects

/// Where an `always` run stood in the logs that it read, so that the next one can go on from there.
final class Places {
  struct Key: Equatable {
    /// The subject, pattern or shared pipeline.
    let log: String
    /// Tells two readers of one log apart, for as long as the definition keeps its shape.
    let site: String
  }

  /// How far a reader had come when it closed.
  struct Progress {
    let key: Key
    let end: Bookmark
    /// Its last value, and the place before that.
    let last: (sequence: UInt64, before: Bookmark)?
    /// Whether the log is a `currentValue` or a `future`, whose last value stays true.
    let isState: Bool
  }

  private var kept: [(key: Key, bookmark: Bookmark)] = []
  /// The readers of the current run that have closed.
  private var closed: [Progress] = []

  /// The place for a reader that is being opened. Each is given out once.
  func take(for key: Key) -> Bookmark? {
    // A source that `retry` subscribes to again takes over from the one that closed.
    if let index = closed.firstIndex(where: { $0.key == key }) { closed.remove(at: index) }
    let index = kept.firstIndex { $0.key == key } ?? kept.firstIndex { $0.key.log == key.log }
    return index.map { kept.remove(at: $0).bookmark }
  }

  func readerDidClose(_ progress: Progress) { closed.append(progress) }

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

  private func places(rereading isReread: (Progress, UInt64) -> Bool) -> [(
    key: Key, bookmark: Bookmark
  )] {
    defer { closed = [] }
    return closed.map { progress in
      guard let last = progress.last, isReread(progress, last.sequence) else {
        return (progress.key, progress.end)
      }
      return (progress.key, last.before)
    }
  }
}
