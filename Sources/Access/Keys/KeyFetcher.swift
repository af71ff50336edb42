package import Core
package import JSON

/// Where a login provider's keys are.
package enum KeySource: Sendable {
  case file(String)
  case url(String)
  /// At the address that this issuer's OpenID Connect discovery document names.
  case issuer(String)
}

/// Brings the JSON documents of a login provider. It belongs to the loop of its `KeyFetcher`.
package protocol DocumentLoader {
  typealias Outcome = Result<JSON, AccessError>

  func read(file path: String) -> Outcome
  /// `completion` is called once.
  func fetch(_ url: String, then completion: @escaping (Outcome) -> Void)
}

/// Fills a `KeyRing`: at the start, every hour, and when the ring asks.
///
/// It belongs to a loop that serves no clients, since reading a file blocks.
package final class KeyFetcher {
  private static let refreshInterval = Interval.hours(1)
  private static let retryInterval = Interval.minutes(1)

  private let ring: KeyRing
  private let source: KeySource
  private let loader: any DocumentLoader
  private let warn: (String) -> Void
  private let timer: Timer

  /// The ring keeps the fetcher alive. The first fetch counts as under way from now on.
  @discardableResult
  package init(
    filling ring: KeyRing, from source: KeySource, by loader: any DocumentLoader, on loop: Loop,
    warn: @escaping (String) -> Void
  ) {
    self.ring = ring
    self.source = source
    self.loader = loader
    self.warn = warn
    timer = Timer(on: loop) { ring.refresh(at: loop.now) }
    ring.connect(to: LoopBound(self, on: loop))
    ring.refresh(at: loop.now)
  }

  func fetch() {
    switch source {
    case .file(let path): finish(with: loader.read(file: path), from: path)
    case .url(let url): fetchKeys(at: url)
    case .issuer(let issuer): discoverKeys(of: issuer)
    }
  }

  private func discoverKeys(of issuer: String) {
    let url = (issuer.last == "/" ? issuer : issuer + "/") + ".well-known/openid-configuration"
    loader.fetch(url) { [self] outcome in
      do throws(AccessError) {
        let document = try outcome.get()
        guard document["issuer"] == .string(issuer) else {
          let named = document["issuer"]?.string?.quoted ?? "missing"
          throw AccessError(#"Its "issuer" is \#(named), and --oidc must be exactly that."#)
        }
        guard let keysURL = document["jwks_uri"]?.string else {
          throw AccessError(#"It has no "jwks_uri"."#)
        }
        fetchKeys(at: keysURL)
      } catch {
        finish(with: .failure(error), from: url)
      }
    }
  }

  private func fetchKeys(at url: String) {
    loader.fetch(url) { [self] in finish(with: $0, from: url) }
  }

  private func finish(with outcome: DocumentLoader.Outcome, from place: String) {
    var keys: KeySet?
    do throws(AccessError) {
      keys = try KeySet(outcome.get())
      if keys?.count == 0 { warn("\(place) has no key that Weir can check tokens with") }
    } catch {
      warn("cannot get the login provider's keys from \(place). \(error.message)")
    }
    timer.set(after: keys == nil ? Self.retryInterval : Self.refreshInterval)
    ring.fetchDidEnd(with: keys)
  }
}
