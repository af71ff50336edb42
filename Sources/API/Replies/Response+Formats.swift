import EventWire
import HTTP

extension Response {
  /// A JSON response. The body ends with a line break, for people who read it in a terminal.
  init(_ status: Status = .ok, json: consuming [UInt8]) {
    // Appending alone might double the storage of a large body.
    json.reserveCapacity(json.count + 1)
    json.append(UInt8(ascii: "\n"))
    self.init(status, contentType: "application/json", body: json)
  }

  /// The head of an event stream. It keeps caches, compressors and nginx from holding events back.
  init(streaming syntax: EventFormat.Syntax) {
    self.init(contentType: syntax.contentType, headers: ["X-Accel-Buffering": "no"])
    cacheControl = "no-cache, no-transform"
  }
}
