import Core

/// Counts the large replies and events that one loop's clients have yet to take, and makes further
/// ones wait while those of all loops are at their limit.
///
/// Equal bytes are kept once, so any number of slow readers of one value cost one copy of it.
final class ReplyMemory {
  /// How likely a waiter is to need a `ReplyBuffer`.
  enum Need: Int, CaseIterable {
    case likely
    /// It may well send only small values, so it waits only at twice the limit.
    case unknown
  }

  /// Tells most buffers apart without going through them.
  private struct Fingerprint: Hashable {
    private static let sampleSize = 128

    private let count: Int
    private let sample: [UInt8]

    init(of bytes: [UInt8]) {
      count = bytes.count
      sample = Array(bytes.prefix(Self.sampleSize)) + bytes.suffix(Self.sampleSize)
    }
  }

  private struct Entry {
    weak var buffer: ReplyBuffer?
  }

  /// A response may hold this much without being counted.
  static let maxFreeSize = 64 << 10
  /// Other loops free memory too, and do not say so.
  private static let pollInterval = Interval.milliseconds(50)
  private static let waitersPerTurn = 8

  let loop: Loop
  private let gauge: Gauge
  private let waiting: Gauge
  private let limit: Int
  private var buffers: [Fingerprint: Entry] = [:]
  /// A line for each `Need`.
  private var lines = Need.allCases.map { _ in Deque<() -> Void>() }
  /// Exists while there are waiters.
  private var timer: Timer?

  init(sharing memory: RequestMemory, limits: Limits, on loop: Loop) {
    self.loop = loop
    gauge = memory.account[.replies]
    waiting = memory.waitingReplies
    limit = limits.repliesMemory
  }

  /// Whether anything on any loop waits for memory.
  var isWanted: Bool { waiting.value > 0 }

  func hasRoom(for need: Need = .likely) -> Bool {
    gauge.value < (need == .likely ? limit : 2 * limit)
  }

  /// Calls `action` later, when there is room and those before it have had their turn.
  func whenThereIsRoom(for need: Need = .likely, perform action: @escaping () -> Void) {
    lines[need.rawValue].append(action)
    waiting.add(1)
    guard timer == nil else { return }
    timer = Timer(on: loop) { [self] in serveWaiters() }
    timer?.set(after: Self.pollInterval)
  }

  /// Returns `nil` if the bytes would take more memory and there is no room. The caller then drops
  /// them, and makes them again when there is.
  func admit(_ bytes: [UInt8]) -> ReplyBuffer? {
    hasRoom() ? keep(bytes) : buffer(equalTo: bytes, at: Fingerprint(of: bytes))
  }

  /// Like `admit`, for bytes that cannot be made again, and so are kept even if there is no room.
  func keep(_ bytes: [UInt8]) -> ReplyBuffer {
    let fingerprint = Fingerprint(of: bytes)
    if let shared = buffer(equalTo: bytes, at: fingerprint) { return shared }
    let buffer = ReplyBuffer(bytes, countedIn: gauge) { [self] in
      if buffers[fingerprint]?.buffer == nil { buffers[fingerprint] = nil }
      timer?.set(after: .zero)
    }
    buffers[fingerprint] = Entry(buffer: buffer)
    return buffer
  }

  private func buffer(equalTo bytes: [UInt8], at fingerprint: Fingerprint) -> ReplyBuffer? {
    guard let buffer = buffers[fingerprint]?.buffer else { return nil }
    return buffer.bytes.hasSameBytes(as: bytes) ? buffer : nil
  }

  private func serveWaiters() {
    for _ in 0..<Self.waitersPerTurn {
      guard let need = nextNeed, let action = lines[need.rawValue].popFirst() else { break }
      waiting.add(-1)
      action()
    }
    if lines.allSatisfy(\.isEmpty) {
      timer.take()?.cancel()
    } else {
      timer?.set(after: nextNeed == nil ? Self.pollInterval : .zero)
    }
  }

  private var nextNeed: Need? {
    Need.allCases.first { !lines[$0.rawValue].isEmpty && hasRoom(for: $0) }
  }
}
