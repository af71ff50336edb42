import Broker
import EventWire
import HTTP

/// Encodes a batch once for all of a loop's subscribers that want it in the same format.
///
/// Subscribers that are owed the same batch are served one after another, so only the latest batch
/// is kept.
struct PayloadCache {
  private struct Entry {
    let format: EventFormat
    let payload: Payload
  }

  /// Clients can make up any number of formats, and only the common ones are worth keeping.
  private static let maxOtherEntries = 7

  private var batch: Batch?
  /// Most batches are wanted in one format, whose entry is kept apart so that it needs no array.
  private var firstEntry: Entry?
  private var otherEntries: [Entry] = []

  mutating func payload(for batch: Batch, in format: EventFormat) -> Payload {
    if batch !== self.batch {
      self.batch = batch
      firstEntry = nil
      if !otherEntries.isEmpty { otherEntries = [] }
    }
    if let firstEntry, firstEntry.format == format { return firstEntry.payload }
    if let entry = otherEntries.first(where: { $0.format == format }) { return entry.payload }
    let payload = Payload(format.encode(batch))
    if firstEntry == nil {
      firstEntry = Entry(format: format, payload: payload)
    } else if otherEntries.count < Self.maxOtherEntries {
      otherEntries.append(Entry(format: format, payload: payload))
    }
    return payload
  }
}
