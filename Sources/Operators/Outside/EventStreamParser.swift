import Core
import JSON
import Streams

/// Reads `text/event-stream`, as the HTML standard has it, from pieces of any size.
struct EventStreamParser {
  struct Event: Equatable {
    /// Empty for a plain message.
    var type: [UInt8] = []
    var data: [UInt8] = []
  }

  private static let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]
  private static let (cr, lf) = (UInt8(ascii: "\r"), UInt8(ascii: "\n"))
  /// What a line may have besides a value: the mark, and `retry: `.
  private static let lineOverhead = 10

  /// The id as of the last whole event, so that one which is torn off is asked for again.
  var lastEventID = ""
  /// How long the server wants a client to wait before it reconnects.
  var retry: Interval?

  private let limits: Limits
  private var line: [UInt8] = []
  private var event = Event()
  private var newID: String?
  private var isFirstLine = true
  private var isAfterCR = false

  init(limits: Limits) { self.limits = limits }

  var footprint: Int {
    line.capacity + event.type.count + event.data.capacity + lastEventID.utf8.count
      + (newID?.utf8.count ?? 0)
  }

  /// Forgets what is incomplete, for a new connection.
  mutating func restart() {
    (line, event, newID, isFirstLine, isAfterCR) = ([], Event(), nil, true, false)
  }

  /// Consumes bytes up to the end of the next event, or all of them if none ends there.
  mutating func next(from bytes: inout ArraySlice<UInt8>) throws(StreamError) -> Event? {
    while let first = bytes.first {
      if isAfterCR, first == Self.lf { bytes.removeFirst() }
      let text = bytes.prefix { $0 != Self.cr && $0 != Self.lf }
      guard line.count + text.count <= limits.value + Self.lineOverhead else { throw tooLarge }
      line += text
      bytes = bytes[text.endIndex...]
      let ending = bytes.popFirst()
      isAfterCR = ending == Self.cr
      if ending != nil, let event = try endLine() { return event }
    }
    return nil
  }

  private var tooLarge: StreamError { .tooLarge("An event", for: limits) }

  private mutating func endLine() throws(StreamError) -> Event? {
    let text = line.dropFirst(isFirstLine && line.starts(with: Self.byteOrderMark) ? 3 : 0)
    (line, isFirstLine) = ([], false)
    guard !text.isEmpty else { return dispatch() }
    let name = text.prefix { $0 != UInt8(ascii: ":") }
    var value = text.dropFirst(name.count + 1)
    if value.first == UInt8(ascii: " ") { value.removeFirst() }
    switch String(utf8: name) {
    case "event": event.type = Array(value)
    case "data":
      guard event.data.count + value.count <= limits.value else { throw tooLarge }
      event.data += value
      event.data.append(Self.lf)
    case "id" where !value.contains(0): newID = String(utf8: value)
    case "retry": retry = Int(digits: value).map(Interval.milliseconds) ?? retry
    default: break
    }
    return nil
  }

  private mutating func dispatch() -> Event? {
    lastEventID = newID.take() ?? lastEventID
    defer { event = Event() }
    return event.data.popLast() == nil ? nil : event
  }
}
