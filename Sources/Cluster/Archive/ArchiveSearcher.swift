import Core
import Journal
import Log

/// Reads and searches the archived records of subjects, as `RecordArchive` describes. It belongs to
/// the journal's loop.
///
/// It says that a record is gone only if the subject's index does. A block that is missing is an error,
/// so a wrong copy or a lost block can never turn into a silent gap.
final class ArchiveSearcher {
  private typealias Completion<Value> = (Result<Value, StoreError>) -> Void

  /// A block may be missing because this node has yet to hear that it was removed. One that is
  /// missing for longer than this is lost from the copy that has answered.
  private static let missingTimeout = Interval.milliseconds(250)
  private static let copyChangeInterval = Interval.seconds(5)

  private let node: ClusterNode
  private let loader: ExtentLoader
  private let blocks: any BlockStore
  private let loop: Loop
  private let warn: (String) -> Void
  private var missingSince: [Extent: Instant] = [:]
  private var nextCopyChange = Instant(nanoseconds: .min)

  init(
    of node: ClusterNode, loader: ExtentLoader, blocks: any BlockStore, on loop: Loop,
    warn: @escaping (String) -> Void
  ) {
    self.node = node
    self.loader = loader
    self.blocks = blocks
    self.loop = loop
    self.warn = warn
  }

  func read(
    incarnation: UInt64, offsets: Range<Int>, bytes: Int, overhead: Int,
    then completion: @escaping (Result<Excerpt, StoreError>) -> Void
  ) {
    let index = index(of: incarnation)
    let first = offsets.lowerBound
    guard first >= index.start, first < index.end else {
      let next = first < index.start ? min(index.start, offsets.upperBound) : offsets.upperBound
      return completion(.success(Excerpt(missingUpTo: next)))
    }
    let hasFirst: (Extent) -> Bool = { $0.end.offset > first }
    descend(index.extents, where: hasFirst) { result in
      completion(result.map { $0.part(at: offsets, within: bytes, overhead: overhead) })
    }
  }

  func find(
    _ search: Search, then completion: @escaping (Result<LookupResult?, StoreError>) -> Void
  ) {
    let index = index(of: search.incarnation)
    let first = max(search.offsets.lowerBound, index.start)
    let end = min(search.offsets.upperBound, index.end)
    guard first < end else { return completion(.success(nil)) }
    let isWanted = { (extent: Extent) in
      extent.end.offset > first && (extent.end.offset >= end || extent.mayReach(search.threshold))
    }
    descend(index.extents, where: isWanted) { [self] result in
      let found = result.map { $0.search(first..<end, for: search.threshold) }
      guard case .success(let miss) = found, miss.record == nil, miss.mark.offset < end else {
        return completion(found.map(\.self))
      }
      let rest = Search(
        incarnation: search.incarnation, offsets: miss.mark.offset..<end,
        threshold: search.threshold)
      find(rest) { completion($0.map { $0 ?? miss }) }
    }
  }

  private func index(of incarnation: UInt64) -> ArchiveIndex {
    node.withLog { $0.state.archive.index(of: incarnation) }
  }

  /// Gives the records of the first extent of level 0 that is wanted. The last one must be.
  private func descend(
    _ extents: [Extent], where isWanted: @escaping (Extent) -> Bool,
    then completion: @escaping Completion<Excerpt>
  ) {
    guard let extent = extents.first(where: isWanted) else {
      return completion(.failure(.missingBlock))
    }
    loader.load(extent) { [self] result in
      switch result {
      case .success(.records(let excerpt)): completion(.success(excerpt))
      case .success(.page(let page)): descend(page, where: isWanted, then: completion)
      case .success(.missing):
        noteMissing(extent)
        completion(.failure(.missingBlock))
      case .failure(let error): completion(.failure(error))
      }
    }
  }

  private func noteMissing(_ extent: Extent) {
    missingSince = missingSince.filter { $0.value + Self.copyChangeInterval * 2 > loop.now }
    let since = missingSince[extent] ?? loop.now
    missingSince[extent] = since
    guard loop.now >= since + Self.missingTimeout, loop.now >= nextCopyChange else { return }
    nextCopyChange = loop.now + Self.copyChangeInterval
    warn(
      "block \(extent.blocks.lowerBound) of the retained values is missing from NATS, or is corrupt there. Weir asks for another copy."
    )
    blocks.turnToAnotherCopy()
  }
}

extension StoreError {
  fileprivate static var missingBlock: Self {
    Self("some retained values are missing from NATS, or are corrupt there")
  }
}

extension Excerpt {
  /// The place before one of its records, or after the last.
  fileprivate func mark(before index: Int) -> Mark {
    guard index > 0 else { return start }
    let last = records[index - 1]
    return Mark(
      offset: last.offset + 1, bytes: records[..<index].reduce(start.bytes) { $0 + $1.bytes.count },
      sequence: last.sequence, time: last.time)
  }

  /// The offsets must begin before its end.
  fileprivate func part(at offsets: Range<Int>, within limit: Int, overhead: Int) -> Self {
    let first = offsets.lowerBound - start.offset
    guard first >= 0 else { return Self(missingUpTo: min(start.offset, offsets.upperBound)) }
    var size = 0
    let fitting = records[first...].prefix(offsets.count).prefix {
      size += $0.bytes.count + overhead
      return size <= limit || $0.offset == offsets.lowerBound
    }
    return Self(start: mark(before: first), records: Array(fitting))
  }

  fileprivate func search(_ offsets: Range<Int>, for threshold: Threshold) -> LookupResult {
    var mark = start
    for record in records where record.offset < offsets.upperBound {
      let stamp = mark.stamp(sequence: record.sequence, time: record.time)
      if offsets.contains(record.offset), threshold.isReached(by: stamp) {
        return LookupResult(mark: mark, record: stamp)
      }
      mark = stamp.mark(afterBytes: record.bytes.count)
    }
    return LookupResult(mark: mark, record: nil)
  }
}
