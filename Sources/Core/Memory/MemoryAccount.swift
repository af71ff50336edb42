/// The one account of the memory that clients can make Weir hold outside the subjects' logs.
///
/// Any thread may use it. The logs get what is left of `--max-memory`, and never less than a quarter.
/// When the rest holds too much, the largest of what can be given up is reclaimed first.
package final class MemoryAccount: Sendable {
  /// What memory is held for.
  package enum Use: Int, CaseIterable, Sendable {
    /// The state of `always` runs. It is judged by itself, so nothing else can make one stall.
    case durableRuns
    /// The state of all other runs, and results that wait for a subscriber.
    case otherRuns
    /// Request bodies and partial lines.
    case bodies
    case replies
    /// Idempotency keys, the cursors of pattern readers, presence, and what each client has used.
    case bookkeeping
  }

  /// Memory that its holder can give up if it is asked to, as a cold run can by failing.
  package final class Claim: Hashable, Sendable {
    fileprivate let size = Gauge()
    fileprivate let reclaim: @Sendable () -> Void

    /// `reclaim` is called at most once for each time that the claim is registered, on any thread.
    package init(reclaim: @escaping @Sendable () -> Void) { self.reclaim = reclaim }

    package static func == (lhs: Claim, rhs: Claim) -> Bool { lhs === rhs }
    package func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
  }

  private struct Claims {
    var open: Set<Claim> = []
    /// Those that have been asked to give up their memory, and have yet to.
    var reclaiming: Set<Claim> = []
  }

  private let gauges = Use.allCases.map { _ in Gauge() }
  private let claims = Locked(Claims())

  package init() {}

  /// The bytes that are held for one use. Its holders add to it and take from it.
  package subscript(use: Use) -> Gauge { gauges[use.rawValue] }

  package var total: Int { gauges.reduce(0) { $0 + $1.value } }

  package var runs: Int { self[.durableRuns].value + self[.otherRuns].value }

  /// Notes how much of what is counted already a claim stands for.
  package func register(_ claim: Claim, size: Int) {
    let old = claim.size.value
    claim.size.add(size - old)
    if old == 0 { claims.withLock { _ = $0.open.insert(claim) } }
  }

  package func withdraw(_ claim: Claim) {
    guard claim.size.value > 0 else { return }
    claim.size.add(-claim.size.value)
    claims.withLock { claims in
      claims.open.remove(claim)
      claims.reclaiming.remove(claim)
    }
  }

  /// If the total is over the limit, asks the largest claims to give up their memory. It goes a
  /// tenth below the limit, so that it has to look at all claims only seldom.
  package func reclaim(above limit: Int) {
    guard total > limit else { return }
    let chosen = claims.withLock { claims -> [Claim] in
      var remaining = claims.reclaiming.reduce(total) { $0 - $1.size.value }
      guard remaining > limit else { return [] }
      var chosen: [Claim] = []
      for (claim, size) in claims.open.map({ ($0, $0.size.value) }).sorted(by: { $0.1 > $1.1 })
      where remaining > limit / 10 * 9 {
        chosen.append(claim)
        remaining -= size
      }
      claims.open.subtract(chosen)
      claims.reclaiming.formUnion(chosen)
      return chosen
    }
    for claim in chosen { claim.reclaim() }
  }
}
