/// The part of a response's body that has been written and not yet sent.
///
/// Usually that is one payload, which it shares with the other subscribers rather than copying it.
/// When it is empty, it holds no memory.
struct StreamOutput {
  private var bytes: [UInt8] = []
  private var sentCount = 0
  /// The connection's first attempt to send since the output was last empty.
  private(set) var firstAttempt: UInt32 = 0

  var count: Int { bytes.count - sentCount }
  var isEmpty: Bool { bytes.isEmpty }

  mutating func append(_ more: [UInt8], before attempt: UInt32) {
    guard !isEmpty else {
      bytes = more
      firstAttempt = attempt
      return
    }
    bytes.removeFirst(sentCount)
    sentCount = 0
    bytes += more
  }

  mutating func take(_ length: Int, into send: (Span<UInt8>) -> Void) {
    let bytes = bytes
    send(bytes.span.extracting(sentCount..<sentCount + length))
    sentCount += length
    if sentCount == bytes.count { self = Self() }
  }
}
