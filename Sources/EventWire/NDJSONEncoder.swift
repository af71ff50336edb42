import Broker
import Core
import Log
import Signals
import Subjects

/// Writes one JSON value a line.
///
/// NDJSON has no control events. All that it can tell a subscriber is that the stream is incomplete,
/// which it does by aborting.
struct NDJSONEncoder {
  let format: EventFormat

  func write(_ batch: Batch, to output: inout [UInt8]) {
    if let page = format.plainPage(of: batch) { return write(page, to: &output) }
    output.reserveCapacity(batch.weight)
    for value in batch.values {
      if format.wrapsValues {
        format.writeWrapped(value, from: batch.stream, to: &output)
      } else {
        output.append(span: value.bytes.span)
      }
      output.append(ascii: "\n")
    }
  }

  func encode(_ event: ControlEvent) -> EncodedEvent {
    switch event {
    case .opened, .trace, .signal(.warning, _, _), .streamEnded(.finished, _, _):
      EncodedEvent()
    case .heartbeat:
      EncodedEvent([UInt8(ascii: "\n")])
    case .signal(.completion(.finished), _, _):
      EncodedEvent(ending: .finish)
    case .signal, .streamEnded, .tokenExpired, .retryLater:
      EncodedEvent(ending: .abort)
    }
  }

  private func write(_ page: Page, to output: inout [UInt8]) {
    let records = page.records
    let values = records.bytes.span
    output.append(atMost: values.count + records.count) { output in
      for index in 0..<records.count {
        output.write(values.extracting(records.range(ofValueAt: index)))
        output.write(ascii: "\n")
      }
    }
  }
}
