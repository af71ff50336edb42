import Access
import Core
import JSON
import TestSupport
import Testing

/// A login provider that answers at once.
private final class Provider: DocumentLoader {
  static let discovery = "https://id.example/.well-known/openid-configuration"

  var documents: [String: JSON] = [:]
  private(set) var asked: [String] = []

  func offer(keys count: Int) {
    let key: JSON = [
      "kty": "OKP", "crv": "Ed25519", "x": .string(String(repeating: "Q", count: 43)),
    ]
    documents["keys"] = ["keys": .array(Array(repeating: key, count: count))]
  }

  func read(file path: String) -> Outcome {
    asked.append(path)
    return documents[path].map(Outcome.success) ?? .failure(AccessError("It is down."))
  }

  func fetch(_ url: String, then completion: (Outcome) -> Void) { completion(read(file: url)) }
}

struct KeyFetcherTests {
  private let clock = VirtualClock()
  private let loop: Loop
  private let provider = Provider()
  private let ring = KeyRing()

  init() {
    loop = clock.makeLoop()
    provider.offer(keys: 1)
  }

  private func start(from source: KeySource = .url("keys")) {
    KeyFetcher(filling: ring, from: source, by: provider, on: loop) { _ in }
    wait(.zero)
  }

  private func wait(_ interval: Interval) { clock.advance(by: interval, running: [loop]) }

  @Test(arguments: [KeySource.url("keys"), .file("keys")])
  func keysAreReplacedEveryHour(source: KeySource) {
    start(from: source)
    provider.offer(keys: 2)
    wait(.minutes(59))
    #expect(ring.current?.count == 1)
    wait(.minutes(1))
    #expect(ring.current?.count == 2 && provider.asked.count == 2)
  }

  @Test func thoseWhoAskShareOneFetchInTenSeconds() {
    start()
    wait(.milliseconds(9999))
    #expect(!ring.refresh(at: clock.now))
    wait(.milliseconds(1))
    let answered = Gauge()
    for _ in 0..<3 {
      let waits = ring.refresh(at: clock.now) { answered.add(1) }
      #expect(waits)
    }
    wait(.zero)
    #expect(answered.value == 3 && provider.asked.count == 2)
  }

  @Test(arguments: [nil, ["error": "busy"]] as [JSON?])
  func theLastGoodKeysServeUntilAFetchSucceeds(answer: JSON?) {
    start()
    provider.documents["keys"] = answer
    wait(.hours(1))
    #expect(ring.current?.count == 1 && ring.failedFetches == 1)
    provider.offer(keys: 0)
    wait(.minutes(1))
    #expect(ring.current?.count == 0)
  }

  @Test(arguments: [("https://id.example/", true), ("https://id.example", false)])
  func aDiscoveryDocumentMustNameTheIssuerExactly(named: String, isAccepted: Bool) {
    provider.documents[Provider.discovery] = ["issuer": .string(named), "jwks_uri": "keys"]
    start(from: .issuer("https://id.example/"))
    #expect((ring.current != nil) == isAccepted)
  }
}
