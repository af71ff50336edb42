import Core
import Log

/// Finds a cursor's place when that lies among evicted records. The cursor waits meanwhile.
final class Locator {
  /// What the cursor goes on after.
  let position: MergedPosition
  private let isConflating: Bool
  private var lookup: Guarded<OffsetLookup>
  /// What the archive has to be asked next.
  private var question: Search?
  private var done: ((Cursor.Placement) -> Void)?

  /// The lookup has an open question.
  init(_ position: MergedPosition, conflating: Bool, lookup: OffsetLookup) {
    self.position = position
    isConflating = conflating
    self.lookup = Guarded(lookup)
    question = lookup.question
  }

  func start(in views: LoopViews, then done: @escaping (Cursor.Placement) -> Void) {
    self.done = done
    ask(in: views)
  }

  func cancel() { done = nil }

  private func ask(in views: LoopViews) {
    guard done != nil, let question else { return }
    views.archive.find(question) { [self] result in
      guard case .success(let found) = result else {
        return Timer(on: views.loop) { [self] in ask(in: views) }.set(after: PageLoader.retryDelay)
      }
      receive(found, in: views)
    }
  }

  private func receive(_ found: LookupResult?, in views: LoopViews) {
    let placement = views.withFreshTable { _, table in
      lookup[table].answer(with: found)
      let placement = position.placement(by: &lookup[table], conflating: isConflating)
      question = lookup[table].question
      return placement ?? .at(lookup[table].subject.log.end)
    }
    if question == nil { done.take()?(placement) } else { ask(in: views) }
  }
}
