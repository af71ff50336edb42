import Access
import Core
import JSON
import Reactor

/// Prints a signed token, as a backend would make it.
struct Token: Command {
  static let summary = """
    Usage: weir token --jwt-secret SECRET [FLAG...]

    Prints an HS256 token. The flags for rights and claims may be repeated.
    """

  static var flags: [Flag<Self>] {
    [
      .jwtSecret(\.secret, "The server's --jwt-secret"),
      right(.publish, "Subjects that it may publish to"),
      right(.complete, "Subjects that it may finish or fail"),
      right(.subscribe, "Subjects that it may read"),
      right(.pipelines, "Pipelines that it may read"),
      right(.work, "Groups that it may work for"),
      Flag(
        name: "claim", placeholder: "KEY=VALUE", help: "A claim: a string, or JSON as KEY:=VALUE"
      ) {
        token, text throws(Mistake) in try token.add(claim: text)
      },
      .duration("ttl", \.lifetime, atLeast: .seconds(1), "How long it lasts (1h)"),
    ]
  }

  var secret: String?
  var patterns: [Right: [NamePattern]] = [:]
  var claims = JSON.Object()
  var lifetime = Interval.hours(1)

  private subscript(patternsOf right: Right) -> [NamePattern] {
    get { patterns[right] ?? [] }
    set { patterns[right] = newValue }
  }

  func run() throws {
    guard let secret else {
      throw UsageError("give the server's secret, with --jwt-secret or WEIR_JWT_SECRET.")
    }
    var claims = claims
    var rights = Rights()
    for (right, patterns) in patterns {
      for pattern in patterns { rights.grant(right, on: pattern) }
    }
    claims["weir"] = rights.json
    let now = SystemClock().date
    // Without this, a token that is made after its user was revoked would be refused too.
    claims["iat"] = claims["iat"] ?? JSON(Int(now.seconds))
    claims["exp"] = JSON(Int((now + lifetime).seconds.rounded(.up)))
    Console.print(WebToken.signing(claims, with: Array(secret.utf8)))
  }

  private static func right(_ right: Right, _ help: String) -> Flag<Self> {
    .list(
      right.rawValue, "PATTERN", \.[patternsOf: right], help, expecting: NamePattern.syntax,
      parse: NamePattern.init)
  }

  /// A value is a string unless it is marked, since `sub=42` is a name and not a number.
  private mutating func add(claim text: String) throws(Mistake) {
    guard let equals = text.firstIndex(of: "="), equals > text.startIndex else {
      throw Mistake("It must be KEY=VALUE.")
    }
    let head = text[..<equals]
    let value = String(text[equals...].dropFirst())
    let key = String(head.last == ":" ? head.dropLast() : head)
    guard key != "weir", key != "exp" else { throw Mistake("Use the flags for rights, and --ttl.") }
    let isJSON = head.last == ":" || key == "nbf" || key == "iat"
    do {
      claims[key] =
        isJSON ? try JSON(parsing: ArraySlice(value.utf8), maxDepth: 16) : .string(value)
    } catch {
      throw Mistake(error.message)
    }
  }
}
