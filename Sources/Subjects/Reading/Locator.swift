import Core
import Log

/// Finds a cursor's place when that lies among evicted records. The cursor waits meanwhile.
final class Locator {
  /// What the cursor goes on after.
  let position: MergedPosition

  private let isConflating: Bool
  private var lookup: OffsetLookup
  private var done: ((Cursor.Placement) -> Void)?

  /// The lookup has an open question.
  init(_ position: MergedPosition, conflating: Bool, lookup: OffsetLookup) {
    (self.position, isConflating, self.lookup) = (position, conflating, lookup)
  }

  func start(on port: SubjectPort, then done: @escaping (Cursor.Placement) -> Void) {
    self.done = done
    ask(on: port)
  }

  func cancel() { done = nil }

  private func ask(on port: SubjectPort) {
    guard done != nil, let question = lookup.question else { return }
    let receive = LoopBound({ [self] in self.receive($0, on: port) }, on: port.loop)
    port.hub.store.find(question) { result in receive.send { $0(result) } }
  }

  private func receive(_ result: Result<LookupResult?, StoreError>, on port: SubjectPort) {
    guard case .success(let found) = result else {
      return Timer(on: port.loop) { [self] in ask(on: port) }.set(after: PageLoader.retryDelay)
    }
    lookup.answer(with: found)
    let placement = port.withFreshTable { _ in
      position.placement(by: &lookup, conflating: isConflating) ?? .at(lookup.subject.log.end)
    }
    if lookup.question == nil { done.take()?(placement) } else { ask(on: port) }
  }
}
