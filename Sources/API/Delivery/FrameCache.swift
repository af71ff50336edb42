import Broker
import HTTP

/// Frames a batch once for all of a loop's subscribers that want it in the same format.
final class FrameCache {
  private struct Frame {
    let format: StreamFormat
    let chunk: Payload
  }

  /// Formats can be made up without end, and only the common ones are worth keeping.
  private static let maxOthers = 7

  private var batch: Batch?
  private var first: Frame?
  private var others: [Frame] = []

  func chunk(for batch: Batch, in format: StreamFormat) -> Payload {
    if batch !== self.batch {
      (self.batch, first) = (batch, nil)
      if !others.isEmpty { others = [] }
    }
    if let first, first.format == format { return first.chunk }
    if let other = others.first(where: { $0.format == format }) { return other.chunk }
    let chunk = Payload(capacity: batch.weight) { format.write(batch, to: &$0) }
    if first == nil {
      first = Frame(format: format, chunk: chunk)
    } else if others.count < Self.maxOthers {
      others.append(Frame(format: format, chunk: chunk))
    }
    return chunk
  }
}

extension Payload {
  convenience init(capacity: Int = 128, write: (inout [UInt8]) -> Void) {
    var bytes: [UInt8] = []
    bytes.reserveCapacity(capacity)
    write(&bytes)
    self.init(bytes)
  }
}
