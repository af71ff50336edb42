import Core
import JSON

/// Reads a value from each event of an event stream: its data, parsed if it is JSON.
struct EventReader: ValueSplitter {
  private(set) var skipped = 0
  var type: ValueType?

  private let skipsBadEvents: Bool
  private let limits: Limits
  private var parser: EventStreamParser

  init(skipsBadEvents: Bool, limits: Limits) {
    self.skipsBadEvents = skipsBadEvents
    self.limits = limits
    parser = EventStreamParser(limit: limits.value)
  }

  var footprint: Int { parser.footprint }

  mutating func read(_ text: ArraySlice<UInt8>, from charset: Charset, into batch: inout ValueBatch)
    throws(BodyError)
  {
    var rest = text
    while !rest.isEmpty {
      do {
        guard let event = try parser.next(from: &rest), !event.isControl else { continue }
        try batch.append(requiring: type) { batch throws(BodyError) in
          try append(event.data[...], from: charset, to: &batch)
        }
      } catch {
        guard skipsBadEvents else { throw error.placed(inEventOnLine: parser.lineOfEvent) }
        skipped += 1
      }
    }
  }

  /// An event that has not ended may have lost part of its data, so it is dropped.
  func finish(into batch: inout ValueBatch) {}

  private func append(_ data: ArraySlice<UInt8>, from charset: Charset, to batch: inout ValueBatch)
    throws(BodyError)
  {
    try charset.checkForInvalidBytes(in: data)
    var isJSON = false
    batch.append {
      isJSON = Minifier.append(ifValid: data.span, maxDepth: limits.jsonDepth, to: &$0)
    }
    if !isJSON { try batch.append(text: data, limit: limits.value) }
  }
}
