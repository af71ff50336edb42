import Broker
import Core
import JSON
import Log
import Signals
import Subjects

/// Writes Server-Sent Events. A control event is an event whose name begins with `weir-`.
struct SSEEncoder {
  /// The most that an event takes besides its value.
  private static var maxOverhead: Int { Position.maxLength + "id: \ndata: \n\n".utf8.count }

  let format: EventFormat

  // MARK: Values

  func write(_ batch: Batch, to output: inout [UInt8]) {
    if let page = format.plainPage(of: batch) { return write(page, to: &output) }
    output.reserveCapacity(batch.weight)
    let batchValues = batch.values
    let values = batchValues.span
    for index in values.indices {
      let bytes = values[index].bytes
      output.appendIDField(values[index].id)
      if let name = format.naming?.name(of: bytes) { output.appendEventField(name) }
      output.append(ascii: "data: ")
      if format.wrapsValues {
        format.writeWrapped(values[index], from: batch.stream, to: &output)
      } else if format.style == .raw, bytes.first == UInt8(ascii: "\"") {
        output.appendDataLines(String(unescaping: bytes.dropFirst().dropLast()))
      } else {
        output.append(span: bytes.span)
      }
      output.append(ascii: "\n\n")
    }
  }

  private func write(_ page: Page, to output: inout [UInt8]) {
    let records = page.records
    let values = records.bytes.span
    let entries = records.entries.span
    let firstOffset = page.start.offset + 1
    output.append(atMost: values.count + entries.count * Self.maxOverhead) { output in
      // The ids of a page all begin alike, so that part is formatted once and then copied.
      output.write(ascii: "id: ")
      output.write(stemOf: page.position(beforeRecordAt: 1))
      let commonPrefix = 0..<output.count
      for index in entries.indices {
        if index > 0 { output.repeat(commonPrefix) }
        output.write(offset: firstOffset + index, sequence: entries[index].sequence)
        output.write(ascii: "\ndata: ")
        output.write(values.extracting(records.range(ofValueAt: index)))
        output.write(ascii: "\n\n")
      }
    }
  }

  // MARK: Control events

  func encode(_ event: ControlEvent) -> EncodedEvent {
    var output: [UInt8] = []
    output.reserveCapacity(128)
    var ending: EncodedEvent.Ending?
    switch event {
    case .opened(let status, let position, let resumedID):
      output.appendRetryField()
      if let resumedID {
        output.appendLine("id: \(resumedID)")
      } else {
        output.appendIDField(position)
      }
      output.appendControlEvent(
        "subscription", data: ["id": .string(status.id.description), "demand": status.demand.json])
    case .signal(let signal, let stream, let id):
      if let id { output.appendIDField(id) }
      write(signal, from: stream, to: &output)
      if case .completion = signal { ending = .finish }
    case .streamEnded(let completion, let stream, let id):
      output.appendIDField(id)
      output.appendControlEvent(
        "end", data: completion.members, naming: format.namesStreams ? stream : nil)
    case .trace(let traced, let stage, let suppressed):
      var data: JSON.Object = ["pointer": .string(stage), "event": traced.json]
      if suppressed > 0 { data["suppressed"] = JSON(suppressed) }
      output.appendControlEvent("trace", data: data)
    case .heartbeat:
      // No blank line follows this comment, because several popular clients take one for an event.
      output.append(ascii: ":\n")
    case .tokenExpired:
      output.appendControlEvent("expired", data: [:])
      ending = .finish
    case .retryLater(let reason):
      output.appendLine(": \(reason)")
      output.appendRetryField()
      // Clients that are built on `fetch` do not reconnect after a clean end.
      ending = .abort
    }
    return EncodedEvent(output, ending: ending)
  }

  private func write(_ signal: Signal, from stream: StreamName, to output: inout [UInt8]) {
    let namedStream = format.namesStreams ? stream : nil
    switch signal {
    case .gap(let missed, let subject):
      var data: JSON.Object = ["missed": missed.map { JSON($0) } ?? .null]
      data["subject"] = subject.map { .string($0.description) }
      // A gap names its stream even if the subscription reads only one.
      output.appendControlEvent("gap", data: data, naming: stream)
    case .reset(let reason):
      output.appendControlEvent(
        "reset", data: ["reason": .string(reason.rawValue)], naming: namedStream)
    case .warning(let error, let suppressed):
      var data = error.json.object ?? [:]
      if suppressed > 0 { data["suppressed"] = JSON(suppressed) }
      output.appendControlEvent("warning", data: data, naming: namedStream)
    case .completion(let completion):
      output.appendControlEvent("completion", data: completion.members, naming: namedStream)
    }
  }
}

// The fields of an event.
extension [UInt8] {
  /// The delay is random, so that the clients of a server that restarts do not all return at once.
  fileprivate mutating func appendRetryField() {
    append(ascii: "retry: ")
    append(number: .random(in: 1000...3000))
    append(ascii: "\n")
  }

  fileprivate mutating func appendIDField(_ id: EventID) {
    append(ascii: "id: ")
    id.write(to: &self)
    append(ascii: "\n")
  }

  fileprivate mutating func appendEventField(_ name: String) {
    append(ascii: "event: ")
    self += name.utf8
    append(ascii: "\n")
  }

  /// Appends a line that may quote a client. Control characters are left out, so it stays one line.
  fileprivate mutating func appendLine(_ text: String) {
    self += text.utf8.filter { $0 >= 32 }
    append(ascii: "\n")
  }

  /// Continues a `data` field with text. Each line break starts another `data` field, so that no
  /// text can end the event.
  fileprivate mutating func appendDataLines(_ text: String) {
    var previous: UInt8 = 0
    for byte in text.utf8 {
      switch (previous, byte) {
      case (UInt8(ascii: "\r"), UInt8(ascii: "\n")): break
      case (_, UInt8(ascii: "\r")), (_, UInt8(ascii: "\n")): append(ascii: "\ndata: ")
      default: append(byte)
      }
      previous = byte
    }
  }

  /// Appends all of a control event but its id. The names in `stream` are added to its data.
  fileprivate mutating func appendControlEvent(
    _ name: String, data: JSON.Object, naming stream: StreamName? = nil
  ) {
    var data = data
    if let subject = stream?.subject { data["subject"] = .string(subject.description) }
    if let pipeline = stream?.pipeline { data["pipeline"] = .string(pipeline.description) }
    appendEventField("weir-\(name)")
    append(ascii: "data: ")
    JSON.object(data).write(to: &self)
    append(ascii: "\n\n")
  }
}
