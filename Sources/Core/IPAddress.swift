import Glibc

/// The address of a client or a proxy. An IPv4 address is kept in its mapped form, `::ffff:A.B.C.D`,
/// so it is the same whichever kind of socket it came through.
package struct IPAddress: Hashable, Sendable {
  private static let ipv4Prefix: UInt128 = 0xffff << 32

  /// Stands for a peer that has gone before its address was asked for.
  package static let unspecified = Self(bits: 0)

  fileprivate let bits: UInt128

  private init(bits: UInt128) { self.bits = bits }

  /// - Parameter bytes: Four or sixteen, in the order of the network.
  package init(bytes: some Collection<UInt8>) {
    let number = bytes.reduce(UInt128.zero) { $0 << 8 | UInt128($1) }
    bits = bytes.count == 4 ? Self.ipv4Prefix | number : number
  }

  package init?(_ text: String) {
    let isIPv6 = text.utf8.contains(UInt8(ascii: ":"))
    var bytes = [UInt8](repeating: 0, count: isIPv6 ? 16 : 4)
    guard !text.utf8.contains(0), inet_pton(isIPv6 ? AF_INET6 : AF_INET, text, &bytes) == 1 else {
      return nil
    }
    self.init(bytes: bytes)
  }

  /// The part that one customer of a network has to themselves: all of an IPv4 address, and the first
  /// 64 bits of an IPv6 one.
  package var site: Self {
    bits >> 32 == Self.ipv4Prefix >> 32 ? self : Self(bits: bits & (.max << 64))
  }
}

/// The addresses that begin alike.
package struct IPRange: Hashable, Sendable {
  private let address: IPAddress
  /// How many of the last bits may differ.
  private let freeBits: Int

  /// Reads one address, or a range such as `10.0.0.0/8` or `fd00::/8`.
  package init?(_ text: String) {
    let parts = text.utf8.split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false)
    let width = parts[0].contains(UInt8(ascii: ":")) ? 128 : 32
    guard parts.count <= 2, let address = IPAddress(String(utf8: parts[0])),
      let length = parts.count == 2 ? Int(digits: parts[1]) : width, length <= width
    else { return nil }
    self.address = address
    freeBits = width - length
  }

  package func contains(_ other: IPAddress) -> Bool { (address.bits ^ other.bits) >> freeBits == 0 }
}
