package import Core

/// The last good keys of a login provider, and whether they are being fetched again.
///
/// Any thread may use it, and its lock is a leaf. A `KeyFetcher` does the fetching, on a loop of its own.
package final class KeyRing: Sendable {
  package typealias Completion = @Sendable () -> Void

  private struct State {
    var keys: KeySet?
    var fetcher: LoopBound<KeyFetcher>?
    var nextFetch = Instant(nanoseconds: .min)
    /// Those who wait for the fetch that is under way, or `nil` if there is none.
    var waiting: [Completion]?
  }

  /// However many tokens name unknown keys, the provider is asked no more often than this.
  private static let minFetchInterval = Interval.seconds(10)

  private let state = Locked(State())
  private let failures = Gauge()

  package init(_ keys: KeySet? = nil) { state.withLock { $0.keys = keys } }

  /// `nil` until a fetch has succeeded.
  package var current: KeySet? { state.withLock(\.keys) }

  package var failedFetches: Int { failures.value }

  /// Joins the fetch that is under way, or starts one. `completion` is called on any thread when it is
  /// over. Returns `false`, and never calls that, if it is too soon for another.
  @discardableResult
  package func refresh(at now: Instant, then completion: @escaping Completion = {}) -> Bool {
    var fetcher: LoopBound<KeyFetcher>?
    defer { fetcher?.send { $0.fetch() } }
    return state.withLock { state in
      if state.waiting == nil, state.fetcher != nil, now >= state.nextFetch {
        state.nextFetch = now + Self.minFetchInterval
        state.waiting = []
        fetcher = state.fetcher
      }
      state.waiting?.append(completion)
      return state.waiting != nil
    }
  }

  func connect(to fetcher: LoopBound<KeyFetcher>) { state.withLock { $0.fetcher = fetcher } }

  /// `keys` is `nil` if the fetch has failed.
  func fetchDidEnd(with keys: KeySet?) {
    if keys == nil { failures.add(1) }
    let waiting = state.withLock { state in
      state.keys = keys ?? state.keys
      return state.waiting.take()
    }
    for completion in waiting ?? [] { completion() }
  }
}
