import Core
import Glibc

/// Remembers the peers of a worker's busy sockets, so that a request needs no system call to learn its
/// client. It has a fixed size, since an address in each socket would cost every idle subscriber.
final class PeerAddresses {
  private static let slotCount = 4096

  /// Empty until an address is asked for.
  private var slots: [(descriptor: Int32, address: IPAddress)?] = []

  func address(ofPeerAt descriptor: Int32) -> IPAddress {
    guard descriptor >= 0 else { return .unspecified }
    if slots.isEmpty { slots = Array(repeating: nil, count: Self.slotCount) }
    let index = Int(descriptor) % Self.slotCount
    if let slot = slots[index], slot.descriptor == descriptor { return slot.address }
    let address = Self.askKernel(about: descriptor)
    slots[index] = (descriptor, address)
    return address
  }

  /// The descriptor now stands for another connection.
  func forget(_ descriptor: Int32) {
    if !slots.isEmpty { slots[Int(descriptor) % Self.slotCount] = nil }
  }

  private static func askKernel(about descriptor: Int32) -> IPAddress {
    var storage = sockaddr_storage()
    var length = socklen_t(MemoryLayout<sockaddr_storage>.size)
    withUnsafeMutablePointer(to: &storage) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        _ = getpeername(descriptor, $0, &length)
      }
    }
    return withUnsafeBytes(of: storage) { bytes in
      switch Int32(storage.ss_family) {
      case AF_INET:
        withUnsafeBytes(of: bytes.load(as: sockaddr_in.self).sin_addr) { IPAddress(bytes: $0) }
      case AF_INET6:
        withUnsafeBytes(of: bytes.load(as: sockaddr_in6.self).sin6_addr) { IPAddress(bytes: $0) }
      default: .unspecified
      }
    }
  }
}
