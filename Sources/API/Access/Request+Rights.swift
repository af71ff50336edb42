import Access
import Core
import HTTP

extension Request {
  func require(_ audience: Route.Audience) throws {
    switch audience {
    case .admin, .monitors: if !grant.isAdmin { throw refusal(needing: "the admin token") }
    case .holders(let right): if !grant.isAdmin { try require(right, on: name()) }
    case .asTheQuerySays, .anyone, .visitors: break
    }
  }

  func require(_ right: Right, on name: Name) throws(Problem) {
    guard grant.rights?.allow(right, on: name) == false else { return }
    throw refusal(needing: "a token with the right \"\(right)\" on \(name)")
  }

  func require(_ right: Right, on pattern: NamePattern) throws(Problem) {
    guard grant.rights?.allow(right, on: pattern) == false else { return }
    throw refusal(needing: "a token with the right \"\(right)\" on all of \(pattern)")
  }

  func refusal(needing what: String) -> Problem {
    guard grant.claims == nil else { return Problem(.forbidden, "This needs \(what).") }
    return Problem(
      .unauthorized,
      "This needs \(what). Send it as Authorization: Bearer TOKEN, or as access_token=TOKEN.",
      headers: ["WWW-Authenticate": "Bearer"])
  }
}

extension Problem {
  static var expiredToken: Self { badToken("It has expired. Go on with a new one.") }

  static func badToken(_ reason: String) -> Self {
    Self(
      .unauthorized, "The token is not accepted. \(reason)",
      headers: ["WWW-Authenticate": #"Bearer error="invalid_token""#])
  }
}

extension Grant {
  func hasExpired(on loop: Loop) -> Bool { expiry.map { $0 <= loop.date } ?? false }

  /// A wait that ends no later than the token does. `nil` is for ever.
  func shortening(_ wait: Interval?, on loop: Loop) -> Interval? {
    remainder(on: loop).map { min($0, wait ?? $0) } ?? wait
  }

  /// Calls `action` when the token runs out, if it ever does. The caller has to cancel the timer.
  func onExpiry(on loop: Loop, perform action: @escaping () -> Void) -> Timer? {
    guard let remainder = remainder(on: loop) else { return nil }
    let timer = Timer(on: loop, action: action)
    timer.set(after: remainder)
    return timer
  }

  private func remainder(on loop: Loop) -> Interval? {
    expiry.map { Interval(nanoseconds: 1000) * ($0.microseconds - loop.date.microseconds) }
  }
}
