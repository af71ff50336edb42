import Bodies
import Core
import Testing

struct EventStreamParserTests {
  private var parser = EventStreamParser(limit: 16)

  /// Each event as `type:data`.
  private mutating func read(_ text: String, inPiecesOf size: Int = .max) throws -> [String] {
    var rest = ArraySlice(text.utf8)
    var events: [String] = []
    while !rest.isEmpty {
      var piece = rest.prefix(size)
      rest = rest.dropFirst(size)
      while let event = try parser.next(from: &piece) {
        events.append("\(String(utf8: event.type)):\(String(utf8: event.data))")
      }
    }
    return events
  }

  @Test(
    arguments: [
      ("data: a\ndata:b\n\n", [":a\nb"]),
      ("data: a\r\ndata: b\r\n\r\ndata: c\r\rdata: d\r\n\n", [":a\nb", ":c", ":d"]),
      ("data:  a: b \n\n", [": a: b "]),
      ("data\n\ndata\ndata\n\n", [":", ":\n"]),
      (": note\nData: a\ndata : b\n\n", []),
      ("event: x\n\ndata: a\n\nevent: y\ndata: b\n\n", [":a", "y:b"]),

      ("data: unended\n", []),
      ("data: 0123456789abcdef\n\n", [":0123456789abcdef"]),
    ], [1, 2, 3, Int.max])
  mutating func readsEventsHoweverTheyAreCut(example: (String, [String]), size: Int) throws {
    #expect(try read(example.0, inPiecesOf: size) == example.1)
  }

  @Test mutating func anIDCountsOnceItsEventHasEnded() throws {
    _ = try read("id: 1\n\nid: a\0b\n\nid: 2\ndata: torn")
    parser.restart()
    #expect(try read("data: a\n\n") == [":a"])
    #expect(parser.lastEventID == "1")
    _ = try read("id\n\n")
    #expect(parser.lastEventID.isEmpty)
  }

  @Test mutating func retryTakesOnlyDigits() throws {
    _ = try read("retry: 250\nretry: -1\nretry: 1s\nretry\n")
    #expect(parser.retry == .milliseconds(250))
    parser = EventStreamParser(limit: 32)
    _ = try read("retry:99999999999999999999\n")
    #expect(parser.retry?.nanoseconds == .max)
  }

  @Test(arguments: [
    "data: 0123456789abcdefg\n", "data: 01234567\ndata: 89abcdef\n",
    String(repeating: ":", count: 99),
  ])
  mutating func anEventOrALineIsBounded(text: String) {
    #expect(throws: BodyError.self) { try read(text, inPiecesOf: 5) }
  }
}
