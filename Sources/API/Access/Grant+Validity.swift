import Access
import Broker
import Core
import Users

/// A token can expire or be revoked while its request is still being served.
extension Grant {
  /// The error to report if the token has expired or been revoked. A revocation also ends a request
  /// that began before it, whenever its token was issued.
  func tokenProblem(on port: BrokerPort) -> Problem? {
    guard let token else { return nil }
    if let expiry = token.expiry, expiry <= port.loop.date { return .expiredToken }
    let revocation = token.revocableUser.flatMap { port.broker.revocations[$0] }
    let isEnded = revocation?.ends(requestFrom: token.verified, withTokenIssuedAt: token.issued)
    return isEnded == true ? .revokedToken : nil
  }

  /// Shortens a wait so that it ends no later than the token does. `nil` is a wait without end.
  func shortening(_ wait: Interval?, on loop: Loop) -> Interval? {
    timeLeft(on: loop).map { min($0, wait ?? $0) } ?? wait
  }

  /// Calls `action` when the token expires, if it ever does. The caller has to cancel the timer.
  func onExpiry(on loop: Loop, perform action: @escaping () -> Void) -> Timer? {
    guard let timeLeft = timeLeft(on: loop) else { return nil }
    let timer = Timer(on: loop, action: action)
    timer.set(after: timeLeft)
    return timer
  }

  /// Calls `action` if the token's user is revoked while the result is kept.
  func onRevocation(on port: BrokerPort, perform action: @escaping () -> Void)
    -> RevocationWatchers.Watch?
  {
    guard let token, let user = token.revocableUser else { return nil }
    return port.revocationWatchers.watch(
      tokenOf: user, issuedAt: token.issued, from: token.verified, action: action)
  }

  private func timeLeft(on loop: Loop) -> Interval? {
    expiry.map { Interval(nanoseconds: 1000) * ($0.microseconds - loop.date.microseconds) }
  }
}
