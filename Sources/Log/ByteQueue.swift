import Core

/// The values that a log has in memory, end to end in blocks, so that none costs an allocation.
///
/// Bytes are addressed by their distance from the beginning of the log. Blocks grow with the log,
/// which keeps spare room to a small share of what it holds.
struct ByteQueue {
  private struct Block {
    var start: Int
    var bytes: [UInt8] = []

    var end: Int { start + bytes.count }
  }

  private static let maxBlockSize = 32 << 10

  private var sealed = Deque<Block>()
  private var open: Block
  /// Whether the open block is a publisher's own buffer, which adding to would copy.
  private var isOpenShared = false
  private var start: Int

  init(at start: Int) {
    self.start = start
    open = Block(start: start)
  }

  /// Appends the bytes from an index on.
  mutating func append(_ bytes: [UInt8], from index: Int, isOneValue: Bool) {
    let blockSize = min((open.end - start) / 4, Self.maxBlockSize)
    // A batch that is larger than a block is cut up, since a block is freed only as a whole.
    let isBlock =
      index == 0 && bytes.count >= blockSize && (isOneValue || bytes.count <= Self.maxBlockSize)
    if isBlock, bytes.capacity <= bytes.count + 64 {
      begin(with: bytes)
      isOpenShared = true
      return
    }
    var next = index
    while next < bytes.count {
      let rest = bytes.count - next
      if open.bytes.count == open.bytes.capacity || isOpenShared {
        begin(with: [])
        open.bytes.reserveCapacity(min(max(blockSize, rest), Self.maxBlockSize))
      }
      let end = next + min(rest, open.bytes.capacity - open.bytes.count)
      open.bytes.append(span: bytes.span.extracting(next..<end))
      next = end
    }
  }

  /// Lets go of the bytes before a place. If that is beyond the end, the next ones begin there.
  mutating func discard(before place: Int) {
    guard place < open.end else {
      self = Self(at: place)
      return
    }
    start = place
    while sealed.count > 0, sealed[0].end <= place { sealed.popFirst() }
    let dead = place - (sealed.count > 0 ? sealed[0].start : open.start)
    guard dead + open.bytes.capacity > 4 * (open.end - place) + 64 else { return }
    open = Block(start: place, bytes: bytes(in: place..<open.end))
    sealed = Deque()
  }

  /// A range that is exactly one block is not copied.
  func bytes(in range: Range<Int>) -> [UInt8] {
    var index = indexOfBlock(holding: range.lowerBound)
    var block = block(at: index)
    if block.start..<block.end == range { return block.bytes }
    var bytes: [UInt8] = []
    bytes.append(atMost: range.count) { writer in
      while true {
        let part = range.clamped(to: block.start..<block.end)
        writer.write(
          block.bytes.span.extracting(part.lowerBound - block.start..<part.upperBound - block.start)
        )
        if part.upperBound == range.upperBound { return }
        index += 1
        block = self.block(at: index)
      }
    }
    return bytes
  }

  private func block(at index: Int) -> Block { index < sealed.count ? sealed[index] : open }

  private func indexOfBlock(holding place: Int) -> Int {
    var low = place >= open.start ? sealed.count : 0
    var high = sealed.count
    while low < high {
      let middle = (low + high) / 2
      if sealed[middle].end > place { high = middle } else { low = middle + 1 }
    }
    return low
  }

  private mutating func begin(with bytes: [UInt8]) {
    var last = Block(start: open.end, bytes: bytes)
    swap(&last, &open)
    isOpenShared = false
    guard !last.bytes.isEmpty else { return }
    if last.bytes.capacity > last.bytes.count / 4 * 5 + 64 { last.bytes = last.bytes.map(\.self) }
    sealed.append(last)
  }
}
