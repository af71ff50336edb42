import Broker
import Core
import HTTP
import JSON

/// The fields of Server-Sent Events.
extension [UInt8] {
  /// Random, so that the clients of a server that restarts do not all come back at once.
  mutating func appendRetryField() {
    append(ascii: "retry: ")
    append(number: .random(in: 1000...3000))
    append(ascii: "\n")
  }

  mutating func appendIDField(_ id: EventID) {
    append(ascii: "id: ")
    id.write(to: &self)
    append(ascii: "\n")
  }

  mutating func appendEventField(_ name: String) {
    append(ascii: "event: ")
    self += name.utf8
    append(ascii: "\n")
  }

  /// Continues a `data` field with text. Each line break starts another, so no text can end the event.
  mutating func appendDataLines(_ text: String) {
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

  /// The rest of a control event, after its id.
  mutating func appendControlEvent(_ name: String, data: JSON.Object) {
    appendEventField("weir-\(name)")
    append(ascii: "data: ")
    JSON.object(data).write(to: &self)
    append(ascii: "\n\n")
  }
}

extension Response {
  /// The head of a stream. It keeps caches, compressors and nginx from holding events back.
  init(streaming framing: StreamFormat.Framing) {
    self.init(
      contentType: framing == .sse ? "text/event-stream; charset=utf-8" : "application/x-ndjson",
      headers: ["X-Accel-Buffering": "no"])
    cacheControl = "no-cache, no-transform"
  }
}
