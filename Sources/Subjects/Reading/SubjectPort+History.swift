package import Core
import Log

/// Retained values, read without subscribing.
package struct History {
  /// `nil` if there are no values to show.
  package var page: Page?
  /// How many values between the given id and the page are gone.
  package var missed = 0
  package var hasMore = false
  /// Whether the given id was from an earlier incarnation or a lost future, so that the page starts at the oldest value.
  package var didRestart = false
}

extension SubjectPort {
  package typealias HistoryCompletion = (Result<History, Refusal>) -> Void

  package func newestValue(of name: Name, then completion: @escaping HistoryCompletion) {
    history(of: name, limit: 1, then: completion) { subject, _ in
      (History(), subject.log.end - min(1, subject.log.count))
    }
  }

  /// Up to `limit` values, oldest first, from where a subscriber with that start would begin.
  package func values(
    of name: Name, from start: ReadOptions.Start?, limit: Int,
    then completion: @escaping HistoryCompletion
  ) {
    guard let start else { return values(of: name, after: nil, limit: limit, then: completion) }
    if case .after(let position) = start {
      return values(of: name, after: position, limit: limit, then: completion)
    }
    let found = hub.withTable { table -> (OffsetLookup, Origin)? in
      guard let subject = table.subjects[name] else { return nil }
      table.applyRetention(to: subject)
      return (OffsetLookup(of: subject), start == .start ? .last(.max) : Origin(start, in: table))
    }
    guard let (lookup, origin) = found else { return completion(.failure(.notFound)) }
    values(at: origin, by: lookup, limit: limit, then: completion)
  }

  /// Asks the store where to begin, if that lies among the records that only it has.
  private func values(
    at origin: Origin, by lookup: OffsetLookup, limit: Int,
    then completion: @escaping HistoryCompletion
  ) {
    var lookup = lookup
    let offset = hub.withTable { _ in origin.offset(by: &lookup) }
    guard let question = lookup.question else {
      return extend(History(), from: offset, to: limit, of: lookup.subject, then: completion)
    }
    let receive = LoopBound(
      { [self] (result: Result<LookupResult?, StoreError>) in
        do throws(StoreError) {
          lookup.answer(with: try result.get())
          values(at: origin, by: lookup, limit: limit, then: completion)
        } catch {
          completion(.failure(.unavailable(error)))
        }
      }, on: loop)
    hub.store.find(question) { result in receive.send { $0(result) } }
  }
  private func values(
    of name: Name, after position: Position?, limit: Int,
    then completion: @escaping HistoryCompletion
  ) {
    history(of: name, limit: limit, then: completion) { subject, epochs in
      let log = subject.log
      guard let position else { return (History(), log.start) }
      guard subject.contains(position, by: epochs) else {
        return (History(didRestart: true), log.start)
      }
      return (History(missed: max(0, log.start - position.offset)), max(log.start, position.offset))
    }
  }

  private func history(
    of name: Name, limit: Int, then completion: @escaping HistoryCompletion,
    beginning: (Subject, EpochHistory) -> (History, offset: Int)
  ) {
    let found = hub.withTable { table -> (Subject, (History, offset: Int))? in
      guard let subject = table.subjects[name] else { return nil }
      table.applyRetention(to: subject)
      return (subject, beginning(subject, table.history.epochs))
    }
    guard let (subject, (history, offset)) = found else { return completion(.failure(.notFound)) }
    extend(history, from: offset, to: limit, of: subject, then: completion)
  }

  /// Adds records, from the store or from memory, up to a count and while they fit a body.
  private func extend(
    _ history: History, from offset: Int, to limit: Int, of subject: Subject,
    then completion: @escaping HistoryCompletion
  ) {
    var history = history
    let offsets = offset..<offset + limit - (history.page?.records.count ?? 0)
    let (slice, room) = hub.withTable { table -> (SubjectTable.Slice?, Int) in
      history.hasMore = offset < subject.log.end
      let room = table.limits.body - history.size
      let isFull = offsets.isEmpty || (history.page != nil && room < table.limits.value)
      guard history.hasMore, !isFull else { return (nil, room) }
      return (table.slice(of: subject, offsets: offsets, bytes: room), room)
    }
    func goOn(from next: Int, adding page: Page?) {
      if let page {
        history.append(page)
      } else if history.page == nil {
        history.missed += next - offset
      } else {
        return completion(.success(history))  // The next request is told what is missing here.
      }
      extend(history, from: next, to: limit, of: subject, then: completion)
    }
    switch slice {
    case nil: completion(.success(history))
    case .resident(let page): goOn(from: page.offsets.upperBound, adding: page)
    case .shed(let start): goOn(from: start, adding: nil)
    case .evicted(let evicted):
      load(evicted.clamped(to: offsets), of: subject, bytes: room) { [self] result in
        switch result {
        case .failure(let error): completion(.failure(.unavailable(error)))
        case .success(let excerpt):
          goOn(
            from: excerpt.start.offset + excerpt.records.count,
            adding: Page(excerpt, of: subject, in: hub.withTable { $0.history }))
        }
      }
    }
  }
}

extension History {
  fileprivate var size: Int { page?.weight ?? 0 }

  fileprivate mutating func append(_ next: Page) {
    page =
      page.map {
        Page(
          subject: $0.subject, start: $0.start, records: $0.records + next.records,
          history: next.history)
      }
      ?? next
  }
}
