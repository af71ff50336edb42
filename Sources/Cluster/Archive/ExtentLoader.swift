import Core
import Journal
import Log

/// Reads extents from their blocks, checks them, and remembers the latest few.
///
/// It belongs to the journal's loop. Readers that want the same extent share one read.
final class ExtentLoader {
  enum Contents {
    case records(Excerpt)
    case page([Extent])
    /// Its blocks are gone, or are not what was written.
    case missing
  }

  typealias Completion = (Result<Contents, StoreError>) -> Void

  /// More reads at once would hold up the journal, which comes over the same connection.
  private static let maxReads = 8

  private let blocks: any BlockStore
  private let cacheLimit: Int
  private var cache: [Extent: (contents: Contents, size: Int)] = [:]
  /// What is in the cache, oldest first.
  private var cacheOrder = Deque<Extent>()
  private let cacheCharge: MemoryCharge
  private var waiting: [Extent: [Completion]] = [:]
  /// Those of them whose reads have yet to begin.
  private var queue = Deque<Extent>()

  init(from blocks: any BlockStore, limits: Limits, memory: MemoryAccount) {
    self.blocks = blocks
    cacheLimit = min(limits.memory / 16, 16 << 20)
    cacheCharge = MemoryCharge(to: memory[.bookkeeping])
  }

  func load(_ extent: Extent, then completion: @escaping Completion) {
    if let cached = cache[extent] { return completion(.success(cached.contents)) }
    if waiting[extent] == nil { queue.append(extent) }
    waiting[extent, default: []].append(completion)
    beginReads()
  }

  private func beginReads() {
    while waiting.count - queue.count < Self.maxReads, let extent = queue.popFirst() {
      read(extent.blocks, of: extent, after: [])
    }
  }

  private func read(_ numbers: Range<UInt64>, of extent: Extent, after bytes: [UInt8]) {
    guard let number = numbers.first else {
      return finish(extent, .success(decode(bytes, of: extent)))
    }
    blocks.read(number) { [self] result in
      guard case .success(let block?) = result else {
        return finish(extent, result.map { _ in .missing })
      }
      read(numbers.dropFirst(), of: extent, after: bytes + block)
    }
  }

  private func decode(_ bytes: [UInt8], of extent: Extent) -> Contents {
    var unpacker = Unpacker(bytes)
    guard CRC32(of: bytes[...]).value == extent.checksum,
      let contents: Contents = try? extent.level == 0
        ? .records(unpacker.takeExcerpt()) : .page(unpacker.take())
    else { return .missing }
    let count = extent.level == 0 ? extent.end.offset - extent.start : ArchiveIndex.fanOut
    remember(contents, of: extent, size: bytes.count + count * RecordLog.overhead)
    return contents
  }

  /// The newest stays whatever its size, since its reader is likely to want more of it.
  private func remember(_ contents: Contents, of extent: Extent, size: Int) {
    while cacheCharge.size + size > cacheLimit, let oldest = cacheOrder.popFirst() {
      cacheCharge.size -= cache.removeValue(forKey: oldest)?.size ?? 0
    }
    cache[extent] = (contents, size)
    cacheOrder.append(extent)
    cacheCharge.size += size
  }

  private func finish(_ extent: Extent, _ result: Result<Contents, StoreError>) {
    for completion in waiting.removeValue(forKey: extent) ?? [] { completion(result) }
    beginReads()
  }
}
