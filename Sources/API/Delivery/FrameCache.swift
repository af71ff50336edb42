import Broker
import HTTP

/// Frames a batch once for all of a loop's subscribers that want it in the same format.
final class FrameCache {
  /// Formats can be made up without end, and only the common ones are worth keeping.
  private static let maxFormats = 8

  private var batch: Batch?
  private var chunks: [(format: StreamFormat, chunk: Chunk)] = []

  func chunk(for batch: Batch, in format: StreamFormat) -> Chunk {
    if batch !== self.batch {
      self.batch = batch
      chunks.removeAll(keepingCapacity: true)
    }
    if let cached = chunks.first(where: { $0.format == format }) { return cached.chunk }
    let chunk = Chunk(capacity: batch.weight) { format.write(batch, to: &$0) }
    if chunks.count < Self.maxFormats { chunks.append((format, chunk)) }
    return chunk
  }
}
