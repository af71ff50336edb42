import Core
import EventWire
import HTTP

/// The output of one response that its client has yet to take.
///
/// It hands its stream a slice at a time, so that a large buffer is shared and not copied into the
/// connection. A client that is slow to take a large buffer while others wait for memory loses its
/// response.
final class OutputQueue {
  private struct Segment {
    var bytes: ArraySlice<UInt8>
    /// Keeps the bytes counted, if they are large.
    let buffer: ReplyBuffer?
  }

  private static let sliceSize = 32 << 10
  /// A client has this long to take a buffer, and a second more for each megabyte.
  private static let grace = Interval.seconds(5)
  private static let nanosecondsPerByte = 1000
  private static let checkInterval = Interval.milliseconds(250)

  /// How the stream ends once everything has been written, or `nil` if it goes on.
  var ending: EncodedEvent.Ending?
  private let memory: ReplyMemory
  private var segments = Deque<Segment>()
  /// Set while the client has yet to take a large buffer.
  private var stallTimer: Timer?

  init(countedIn memory: ReplyMemory) { self.memory = memory }

  deinit { stallTimer?.cancel() }

  var byteCount: Int { segments.reduce(0) { $0 + $1.bytes.count } }

  /// Everything that it holds, for a response that turns out to be small.
  var contents: [UInt8] { segments.reduce(into: []) { $0 += $1.bytes } }

  func append(_ bytes: [UInt8]) {
    if !bytes.isEmpty { segments.append(Segment(bytes: bytes[...], buffer: nil)) }
  }

  func append(_ buffer: ReplyBuffer) {
    segments.append(Segment(bytes: buffer.bytes[...], buffer: buffer))
  }

  /// Writes as much as the stream takes. Returns whether that was everything.
  @discardableResult
  func drain(into stream: some ResponseStream) -> Bool {
    while !segments.isEmpty, stream.isWritable {
      stream.write(Payload(Array(segments[0].bytes.prefix(Self.sliceSize))))
      segments[0].bytes = segments[0].bytes.dropFirst(Self.sliceSize)
      if segments[0].bytes.isEmpty { segments.popFirst() }
    }
    guard segments.isEmpty else {
      watchForStall(of: stream)
      return false
    }
    stallTimer.take()?.cancel()
    switch ending.take() {
    case .finish: stream.finish()
    case .abort: stream.abort()
    case nil: stream.flush()
    }
    return true
  }

  /// Drops everything, because the stream has ended.
  func discard() {
    segments = Deque()
    stallTimer.take()?.cancel()
  }

  private func watchForStall(of stream: some ResponseStream) {
    guard stallTimer == nil, segments.contains(where: { $0.buffer != nil }) else { return }
    stallTimer = Timer(on: memory.loop) { [unowned self] in
      if memory.isWanted { stream.reset() } else { stallTimer?.set(after: Self.checkInterval) }
    }
    let allowance = Interval(nanoseconds: byteCount * Self.nanosecondsPerByte)
    stallTimer?.set(at: memory.loop.now + Self.grace + allowance)
  }
}
