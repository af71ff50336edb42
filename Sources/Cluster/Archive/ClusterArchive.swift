import Core
import Log

/// The archive as the readers of any loop see it. It passes their questions to the journal's loop.
final class ClusterArchive: RecordArchive {
  private typealias Question<Value> =
    @Sendable (ArchiveSearcher, _ answer: @escaping (Result<Value, StoreError>) -> Void) -> Void

  /// A request for history is not made again, so a fault that soon passes must not fail it. NATS refuses
  /// reads for a few seconds while it elects a leader.
  private static let retryTimeout = Interval.seconds(5)
  private static let retryDelay = Interval.milliseconds(300)

  private let searcher = Locked<LoopBound<(ArchiveSearcher, Loop)>?>(nil)
  private let size = Locked(0)

  /// What the cluster takes in NATS, as last measured.
  var diskUsage: Int {
    get { size.withLock { $0 } }
    set { size.withLock { $0 = newValue } }
  }

  func connect(to searcher: ArchiveSearcher, on loop: Loop) {
    let bound = LoopBound((searcher, loop), on: loop)
    self.searcher.withLock { $0 = bound }
  }

  func read(
    incarnation: UInt64, offsets: Range<Int>, bytes: Int, overhead: Int,
    then reply: @escaping Reply<Excerpt>
  ) {
    ask(
      {
        $0.read(
          incarnation: incarnation, offsets: offsets, bytes: bytes, overhead: overhead, then: $1)
      }, then: reply)
  }

  func find(_ search: Search, then reply: @escaping Reply<LookupResult?>) {
    ask({ $0.find(search, then: $1) }, then: reply)
  }

  private func ask<Value>(
    _ question: @escaping Question<Value>, until deadline: Instant? = nil,
    then reply: @escaping Reply<Value>
  ) {
    guard let bound = searcher.withLock({ $0 }) else { return reply(.failure(.notCaughtUp)) }
    bound.send { [self] searcher, loop in
      question(searcher) { result in
        let deadline = deadline ?? loop.now + Self.retryTimeout
        guard case .failure = result, loop.now < deadline else { return reply(result) }
        Timer(on: loop) { self.ask(question, until: deadline, then: reply) }.set(
          after: Self.retryDelay)
      }
    }
  }
}
