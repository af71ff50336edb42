package import Core

/// The proxies whose word is taken for where a request comes from.
package struct TrustedProxies: Sendable {
  private let ranges: [IPRange]

  package init(_ ranges: [IPRange] = []) { self.ranges = ranges }

  /// The address of the client behind `peer`.
  ///
  /// Each proxy appends the address that it heard from, so `X-Forwarded-For` is believed from its end
  /// for as long as it names trusted ones. Whatever stands before that, the client may have written.
  package func client(
    behind peer: IPAddress, forwardedFor header: @autoclosure () -> ArraySlice<UInt8>?
  ) -> IPAddress {
    guard trusts(peer), let header = header() else { return peer }
    var address = peer
    for entry in header.split(separator: UInt8(ascii: ",")).reversed() {
      let text = entry.filter { $0 != UInt8(ascii: " ") && $0 != UInt8(ascii: "\t") }
      if text.isEmpty { continue }
      guard let hop = Self.address(in: text) else { break }
      address = hop
      if !trusts(hop) { break }
    }
    return address
  }

  private func trusts(_ address: IPAddress) -> Bool { ranges.contains { $0.contains(address) } }

  /// Some proxies add the port, as in `192.0.2.1:4711` and `[2001:db8::1]:4711`.
  private static func address(in entry: [UInt8]) -> IPAddress? {
    let colon = UInt8(ascii: ":")
    var host = entry[...]
    if host.pop(oneOf: "[") {
      host = host.prefix { $0 != UInt8(ascii: "]") }
    } else if host.count(where: { $0 == colon }) == 1 {
      host = host.prefix { $0 != colon }
    }
    return IPAddress(String(utf8: host))
  }
}
