import Subjects

/// Where an `always` run stood in the logs that it read, so that the next one can go on from there.
final class Places {
  private var kept: [String: [Bookmark]] = [:]
  /// Those of the readers that have closed during the current `remember`.
  private var closed: [String: [Bookmark]]?

  /// Runs `body`, and keeps the places of the readers that it closes if it ends the run. Readers
  /// that close while the run goes on have simply done their work.
  func remember<Result>(_ body: () -> Result, if hasEnded: (Result) -> Bool) -> Result {
    closed = [:]
    let result = body()
    if let places = closed.take(), hasEnded(result) { kept.merge(places) { $1 } }
    return result
  }

  func readerDidClose(_ source: String, at bookmark: @autoclosure () -> Bookmark) {
    closed?[source, default: []].append(bookmark())
  }

  /// Each place is given out once.
  func take(for source: String) -> Bookmark? { kept[source]?.popLast() }

  func forget() { kept = [:] }
}
