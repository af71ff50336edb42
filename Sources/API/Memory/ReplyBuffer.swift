import Core

/// The bytes of a large reply or event, which are counted while any response has yet to send them.
///
/// It belongs to the loop of the `ReplyMemory` that made it.
final class ReplyBuffer {
  let bytes: [UInt8]
  private let charge: MemoryCharge
  private let onRelease: () -> Void

  init(_ bytes: [UInt8], countedIn gauge: Gauge, onRelease: @escaping () -> Void) {
    self.bytes = bytes
    self.onRelease = onRelease
    charge = MemoryCharge(of: bytes.capacity, to: gauge)
  }

  deinit { onRelease() }
}
