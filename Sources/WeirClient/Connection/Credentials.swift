/// The token that requests carry, and the way to get another.
final class Credentials: Sendable {
  private let renew: (@Sendable () async throws -> String)?
  private let current: Locked<String?>

  init(fixed token: String?) {
    renew = nil
    current = Locked(token)
  }

  init(renewedBy renew: @escaping @Sendable () async throws -> String) {
    self.renew = renew
    current = Locked(nil)
  }

  /// The token to use, and whether a new one might be accepted if this one is not.
  func token() async throws -> (text: String?, mayBeStale: Bool) {
    let known = current.withLock { $0 }
    guard let renew else { return (known, false) }
    if let known { return (known, true) }
    let fresh = try await renew()
    current.withLock { $0 = fresh }
    return (fresh, false)
  }

  /// Has the next request get a new token, unless another task has replaced this one already.
  func discard(_ token: String?) {
    guard renew != nil else { return }
    current.withLock { if $0 == token { $0 = nil } }
  }
}
