import Broker
import Core
import HTTP
import JSON
import Subjects

/// How a subscriber wants its values written.
struct StreamFormat: Equatable {
  enum Framing: String, CaseIterable {
    case sse, ndjson
  }

  /// Boxed, since every subscriber has a format and few name their events.
  private indirect enum Naming: Equatable {
    case fixed(String)
    /// By a member of each value, with `event=` for values that have no usable one.
    case field(String, otherwise: String?)
  }

  private let naming: Naming?
  let framing: Framing
  /// Whether there are many streams, so that each event has to say which it is from.
  var namesStreams = false
  private let isRaw: Bool
  /// Whether each value goes with its id and its time.
  private let isEnveloped: Bool

  init(_ query: Query) throws(Problem) {
    framing = try query.choice("format") ?? .sse
    isRaw = try query.flag("raw")
    isEnveloped = try query.flag("envelope")
    guard !isRaw || !isEnveloped else {
      throw Problem(
        .invalidParameter, "raw and envelope cannot both be true, since an envelope is JSON.")
    }
    let syntax = "1 to 64 of A-Z a-z 0-9 _ . : -, and not open, error or weir-…"
    let fixed = try query.value("event", as: syntax) { Self.isEventName($0) ? $0 : nil }
    let field = try query.value("eventField", as: "the name of a member") { $0.isEmpty ? nil : $0 }
    naming = field.map { .field($0, otherwise: fixed) } ?? fixed.map(Naming.fixed)
  }

  func write(_ batch: Batch, to text: inout [UInt8]) {
    if let page = batch.page, page.isOfOneEpoch, naming == nil, !isRaw, !namesStreams, !isEnveloped
    {
      return framing == .sse ? text.appendEvents(of: page) : text.appendLines(of: page)
    }
    let all = batch.values
    let values = all.span
    for index in values.indices {
      let bytes = values[index].bytes
      if framing == .sse {
        text.appendIDField(values[index].id)
        if naming != nil, let name = eventName(of: bytes) { text.appendEventField(name) }
        text.append(ascii: "data: ")
      }
      if namesStreams || isEnveloped {
        writeEnvelope(around: values[index], of: batch.stream, to: &text)
      } else if isRaw, framing == .sse, bytes.first == UInt8(ascii: "\"") {
        text.appendDataLines(String(unescaping: bytes.dropFirst().dropLast()))
      } else {
        text.append(span: bytes.span)
      }
      if framing == .sse { text.append(ascii: "\n\n") } else { text.append(ascii: "\n") }
    }
  }

  private func writeEnvelope(
    around value: Batch.Value, of stream: StreamName, to text: inout [UInt8]
  ) {
    text.append(ascii: "{")
    if namesStreams {
      text.append(ascii: stream.pipeline == nil ? #""subject":""# : #""pipeline":""#)
      if let name = stream.pipeline ?? stream.subject { text += name.description.utf8 }
      text.append(ascii: #"","#)
    }
    if isEnveloped {
      text.append(ascii: #""id":""#)
      value.id.write(to: &text)
      text.append(ascii: #"","time":"#)
      JSON(value.time.seconds).write(to: &text)
      text.append(ascii: ",")
    }
    text.append(ascii: #""value":"#)
    text += value.bytes
    text.append(ascii: "}")
  }

  private func eventName(of value: [UInt8]) -> String? {
    switch naming {
    case nil: nil
    case .fixed(let name): name
    case .field(let key, let otherwise):
      JSON(minified: value)[key]?.string.flatMap { Self.isEventName($0) ? $0 : nil } ?? otherwise
    }
  }

  /// `open` and `error` are EventSource's own events.
  private static func isEventName(_ name: String) -> Bool {
    (1...64).contains(name.utf8.count)
      && name.utf8.allSatisfy { $0.isLetter || $0.isDigit || "_.:-".utf8.contains($0) }
      && name != "open" && name != "error" && !name.hasPrefix("weir-")
  }
}
