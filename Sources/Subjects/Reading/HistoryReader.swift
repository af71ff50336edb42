package import Core
import Log

/// Retained values, read without subscribing.
package struct History {
  /// `nil` if there are no values to show.
  package var page: Page?
  /// How many values between the given id and the page are gone.
  package var missed = 0
  package var hasMore = false
  /// Whether the given id was of an earlier incarnation, or was lost when a backup was restored. The
  /// page then starts at the oldest value.
  package var didRestart = false

  fileprivate mutating func append(_ next: Page) {
    page =
      page.map {
        Page(
          subject: $0.subject, start: $0.start, records: $0.records + next.records,
          history: next.history)
      } ?? next
  }
}

/// Reads retained values for one loop, from memory and from the archive.
package struct HistoryReader {
  package typealias Completion = (Result<History, Refusal>) -> Void

  private let archive: ArchiveReader
  /// The weight at which a page is cut short. It has at least one value all the same.
  private var pageSize: Int

  init(archive: ArchiveReader) {
    self.archive = archive
    pageSize = archive.hub.options.limits.body
  }

  private var hub: SubjectHub { archive.hub }

  /// A reader whose pages are cut short at this weight, and not at the limit on a body.
  package func withPageSize(_ size: Int) -> Self {
    var reader = self
    reader.pageSize = size
    return reader
  }

  package func newestValue(of name: Name, then completion: @escaping Completion) {
    read(name, limit: 1, then: completion) { subject, _ in
      (History(), subject.log.end - min(1, subject.log.count))
    }
  }

  /// Up to `limit` values, oldest first, from where a subscriber with that start would begin.
  package func values(
    of name: Name, from start: ReadOptions.Start?, limit: Int, then completion: @escaping Completion
  ) {
    guard let start else { return values(of: name, after: nil, limit: limit, then: completion) }
    if case .after(let position) = start {
      return values(of: name, after: position, limit: limit, then: completion)
    }
    let found = hub.withTable { table -> (Guarded<OffsetLookup>, Origin)? in
      guard let subject = table.catalog[name] else { return nil }
      table.retention.apply(to: subject)
      let origin = start == .start ? .last(.max) : Origin(start, in: table)
      return (Guarded(OffsetLookup(of: subject)), origin)
    }
    guard let (lookup, origin) = found else { return completion(.failure(.notFound)) }
    values(at: origin, by: lookup, limit: limit, then: completion)
  }

  /// Asks the archive where to begin, if that lies among the records that only it has.
  private func values(
    at origin: Origin, by lookup: Guarded<OffsetLookup>, limit: Int,
    then completion: @escaping Completion
  ) {
    var lookup = lookup
    let (offset, question, subject) = hub.withTable { table in
      let offset = origin.offset(by: &lookup[table])
      return (offset, lookup[table].question, Guarded(lookup[table].subject))
    }
    guard let question else {
      return extend(History(), from: offset, to: limit, of: subject, then: completion)
    }
    archive.find(question) { result in
      switch result {
      case .failure(let error): completion(.failure(.unavailable(error)))
      case .success(let found):
        hub.withTable { lookup[$0].answer(with: found) }
        values(at: origin, by: lookup, limit: limit, then: completion)
      }
    }
  }

  private func values(
    of name: Name, after position: Position?, limit: Int, then completion: @escaping Completion
  ) {
    read(name, limit: limit, then: completion) { subject, epochs in
      let start = subject.log.start
      guard let position else { return (History(), start) }
      guard subject.contains(position, by: epochs) else {
        return (History(didRestart: true), start)
      }
      return (History(missed: max(0, start - position.offset)), max(start, position.offset))
    }
  }

  private func read(
    _ name: Name, limit: Int, then completion: @escaping Completion,
    beginning: (Subject, EpochHistory) -> (History, offset: Int)
  ) {
    let found = hub.withTable { table -> (Guarded<Subject>, (History, offset: Int))? in
      guard let subject = table.catalog[name] else { return nil }
      table.retention.apply(to: subject)
      return (Guarded(subject), beginning(subject, table.sequencer.history.epochs))
    }
    guard let (subject, (history, offset)) = found else { return completion(.failure(.notFound)) }
    extend(history, from: offset, to: limit, of: subject, then: completion)
  }

  /// Adds records, from the archive or from memory, up to a count and while they fit a page.
  private func extend(
    _ history: History, from offset: Int, to limit: Int, of subject: Guarded<Subject>,
    then completion: @escaping Completion
  ) {
    var history = history
    let limits = hub.options.limits
    let offsets = offset..<offset + limit - (history.page?.records.count ?? 0)
    let room = pageSize - (history.page?.weight ?? 0)
    let isFull = offsets.isEmpty || (history.page != nil && room < limits.value)
    let found = hub.withTable { table -> (Slice, Name, incarnation: UInt64)? in
      let subject = subject[table]
      history.hasMore = offset < subject.log.end
      guard history.hasMore, !isFull else { return nil }
      let slice = Slice(of: subject, offsets: offsets, bytes: room, in: table.sequencer.history)
      return (slice, subject.name, subject.incarnation)
    }
    guard let (slice, name, incarnation) = found else { return completion(.success(history)) }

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
    case .resident(let page): goOn(from: page.offsets.upperBound, adding: page)
    case .shed(let start): goOn(from: start, adding: nil)
    case .evicted(let evicted):
      archive.load(evicted.clamped(to: offsets), of: name, incarnation: incarnation, bytes: room) {
        switch $0 {
        case .failure(let error): completion(.failure(.unavailable(error)))
        case .success(let loaded): goOn(from: loaded.end, adding: loaded.page)
        }
      }
    }
  }
}
