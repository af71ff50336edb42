/// One holder's memory in a `MemoryAccount`, which the holder can give up if it is asked to.
///
/// It belongs to one loop. A small amount is not counted, so most holders never touch the account.
package final class MemoryHolding {
  /// What a holder may keep without being counted or asked.
  package static let allowance = 64 << 10

  private let account: MemoryAccount
  private let gauge: Gauge
  private let limit: Int
  private var claim: MemoryAccount.Claim?
  private var counted = 0

  /// `giveUp` is called on `loop` when all holders together have more than `limit`, and this is one
  /// of the largest. It should call `setSize` with at most the allowance.
  package init(
    in account: MemoryAccount, for use: MemoryAccount.Use, limit: Int, on loop: Loop,
    giveUp: @escaping () -> Void
  ) {
    self.account = account
    gauge = account[use]
    self.limit = limit
    // The holder may have let go by itself before the message arrives.
    let ask = LoopBound({ [weak self] in if self?.counted ?? 0 > 0 { giveUp() } }, on: loop)
    claim = MemoryAccount.Claim { ask.send { $0() } }
  }

  deinit { setSize(0) }

  package func setSize(_ bytes: Int) {
    let wanted = bytes <= Self.allowance ? 0 : bytes / Self.allowance * Self.allowance
    guard wanted != counted, let claim else { return }
    let hasGrown = wanted > counted
    gauge.add(wanted - counted)
    counted = wanted
    if wanted > 0 { account.register(claim, size: wanted) } else { account.withdraw(claim) }
    if hasGrown { account.reclaim(above: limit) }
  }
}
