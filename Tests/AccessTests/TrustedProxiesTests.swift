import Access
import Core
import Testing

struct TrustedProxiesTests {
  private let proxies = TrustedProxies(["10.0.0.0/8", "fd00::/8"].compactMap(IPRange.init))

  @Test(arguments: [
    ("192.0.2.7", "192.0.2.1", "192.0.2.7"),
    ("10.1.2.3", "192.0.2.9, 192.0.2.1,10.0.0.2", "192.0.2.1"),
    ("::ffff:10.1.2.3", "192.0.2.1:4711", "192.0.2.1"),
    ("fd00::1", "[2001:db8::1]:4711", "2001:db8::1"),
    ("10.1.2.3", "192.0.2.1, unknown, 10.0.0.2", "10.0.0.2"),
    ("10.1.2.3", "10.0.0.1, 10.0.0.2", "10.0.0.1"),
    ("10.1.2.3", "", "10.1.2.3"),
  ])
  func theClientIsTheLastAddressThatIsNoProxy(peer: String, header: String, client: String) throws {
    let found = proxies.client(
      behind: try #require(IPAddress(peer)), forwardedFor: ArraySlice(header.utf8))
    #expect(found == IPAddress(client))
  }

  @Test func aSiteIsAnIPv4AddressOrAnIPv6Network() {
    let texts = ["192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2", "2001:db8::1", "2001:db8::1:0:0:2"]
    #expect(Set(texts.map { IPAddress($0)?.site }).count == 3)
  }

  @Test func aRangeOfAllIPv4AddressesHasNoOthers() throws {
    let range = try #require(IPRange("0.0.0.0/0"))
    #expect(
      ["192.0.2.1", "::1"].compactMap { IPAddress($0) }.map(range.contains) == [true, false])
  }

  @Test(arguments: [
    "", "/8", "10.0.0.0/", "10.0.0.0/33", "::/129", "10.0.0/8", "10.0.0.0/8/8", "a",
  ])
  func whatIsNoRangeIsRefused(text: String) { #expect(IPRange(text) == nil) }
}
