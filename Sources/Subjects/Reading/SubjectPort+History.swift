package import Core
import Log

/// Retained values, read without subscribing.
package struct History {
  /// `nil` if there are no values to show.
  package var page: Page?
  /// How many values between the given id and the page are gone.
  package var missed = 0
  package var hasMore = false
  /// Whether the given id was from an earlier life, so that the page starts at the oldest value.
  package var didRestart = false
}

extension SubjectPort {
  package typealias HistoryCompletion = (Result<History, Refusal>) -> Void

  package func newestValue(of name: Name, then completion: @escaping HistoryCompletion) {
    history(of: name, limit: 1, then: completion) { subject, _ in
      (History(), subject.log.end - min(1, subject.log.count))
    }
  }

  /// Up to `limit` values, oldest first.
  package func values(
    of name: Name, after position: Position?, limit: Int,
    then completion: @escaping HistoryCompletion
  ) {
    history(of: name, limit: limit, then: completion) { subject, epoch in
      let log = subject.log
      guard let position else { return (History(), log.start) }
      guard position.epoch == epoch, position.life == subject.life, position.offset <= log.end
      else {
        return (History(didRestart: true), log.start)
      }
      return (History(missed: max(0, log.start - position.offset)), max(log.start, position.offset))
    }
  }

  private func history(
    of name: Name, limit: Int, then completion: @escaping HistoryCompletion,
    beginning: (Subject, Epoch) -> (History, offset: Int)
  ) {
    let found = hub.withTable { table -> (History, isEvicted: Bool)? in
      guard let subject = table.subjects[name] else { return nil }
      table.applyRetention(to: subject)
      var (history, offset) = beginning(subject, table.epoch)
      guard offset < subject.log.end else { return (history, false) }
      let offsets = offset..<min(offset + limit, subject.log.end)
      let slice = table.slice(of: subject, offsets: offsets, bytes: table.limits.body)
      switch slice {
      case .resident(let page), .evicted(let page): history.page = page
      case .shed: break
      }
      history.hasMore = history.page?.offsets.upperBound != subject.log.end
      return (history, offset < subject.log.residentStart)
    }
    guard let (history, isEvicted) = found else { return completion(.failure(.notFound)) }
    guard isEvicted, let evicted = history.page else { return completion(.success(history)) }
    load(evicted) { result in
      var history = history
      history.page = try? result.get()
      completion(result.map { _ in history }.mapError(Refusal.unavailable))
    }
  }
}
