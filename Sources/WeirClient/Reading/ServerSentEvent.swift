import Foundation

/// One event of a stream, as it was sent.
struct ServerSentEvent {
  /// It is `nil` for a value.
  var name: String?
  var id: String?
  var data = Data()

  /// Reads the data of a control event, to which the user's decoding strategies must not apply.
  func decode<Content: Decodable>(_ type: Content.Type) throws -> Content {
    try JSONDecoder().decode(type, from: data)
  }
}

/// Finds the events in a body that comes in pieces.
///
/// It reads only what Weir writes: lines that end in LF, and one line of data in each event.
struct ServerSentEventParser {
  private var piece = ArraySlice<UInt8>()
  private var line: [UInt8] = []
  private var event = ServerSentEvent()

  /// Takes the next piece, once `next` has used up the last.
  mutating func append(_ next: Data) { piece = ArraySlice(next) }

  mutating func next() -> ServerSentEvent? {
    while let end = piece.firstIndex(of: UInt8(ascii: "\n")) {
      line += piece[..<end]
      piece = piece[(end + 1)...]
      if let event = endLine() { return event }
    }
    line += piece
    piece = []
    return nil
  }

  private mutating func endLine() -> ServerSentEvent? {
    defer { line = [] }
    if line.isEmpty {
      defer { event = ServerSentEvent() }
      return event.data.isEmpty ? nil : event
    }
    if let data = field("data: ") {
      event.data = Data(data)
    } else if let id = field("id: ") {
      event.id = String(decoding: id, as: UTF8.self)
    } else if let name = field("event: ") {
      event.name = String(decoding: name, as: UTF8.self)
    }
    return nil
  }

  private func field(_ prefix: String) -> ArraySlice<UInt8>? {
    line.starts(with: prefix.utf8) ? line.dropFirst(prefix.utf8.count) : nil
  }
}
