package import Core

/// Reads `text/event-stream`, as the HTML standard has it, from decoded text in pieces of any size.
package struct EventStreamParser {
  /// One complete event.
  package struct Event: Equatable {
    /// Empty for a plain message.
    package var type: [UInt8] = []
    package var data: [UInt8] = []

    /// Whether it is one of the `weir-` events, by which another Weir describes its stream.
    package var isControl: Bool { type.starts(with: "weir-".utf8) }
  }

  private static let cr = UInt8(ascii: "\r")
  private static let lf = UInt8(ascii: "\n")
  /// What a line may have besides a value.
  private static let lineOverhead = "retry: ".utf8.count

  /// The id as of the last complete event, so that a reconnection asks again for one that was cut
  /// off.
  package var lastEventID = ""
  /// How long the server wants a client to wait before it reconnects.
  package var retry: Interval?
  /// The number of the line on which the latest event began.
  private(set) var lineOfEvent = 1

  private let limit: Int
  private var line: [UInt8] = []
  private var lineNumber = 1
  private var event = Event()
  private var newID: String?
  private var isAfterCR = false
  private var isWithinLine = false
  private var isWithinEvent = false
  /// True while the rest of an event that is too large is being skipped.
  private var isDiscarding = false

  /// `limit` is the most bytes that an event's data may have.
  package init(limit: Int) { self.limit = limit }

  /// The bytes that it holds.
  package var footprint: Int {
    line.capacity + event.type.count + event.data.capacity + lastEventID.utf8.count
      + (newID?.utf8.count ?? 0)
  }

  /// Discards any incomplete event, ready for a new connection. It keeps `lastEventID` and `retry`.
  package mutating func restart() {
    var fresh = Self(limit: limit)
    fresh.lastEventID = lastEventID
    fresh.retry = retry
    self = fresh
  }

  /// Consumes bytes up to the end of the next event, or all of them if none ends there.
  ///
  /// It throws as soon as an event is too large, and can then go on with the next.
  package mutating func next(from bytes: inout ArraySlice<UInt8>) throws(BodyError) -> Event? {
    while let first = bytes.first {
      if isAfterCR, first == Self.lf { bytes.removeFirst() }
      let text = bytes.prefix { $0 != Self.cr && $0 != Self.lf }
      bytes = bytes[text.endIndex...]
      isAfterCR = false
      if !text.isEmpty { try extendLine(by: text) }
      guard let ending = bytes.popFirst() else { break }
      isAfterCR = ending == Self.cr
      if let event = try endLine() { return event }
    }
    return nil
  }

  private mutating func extendLine(by text: ArraySlice<UInt8>) throws(BodyError) {
    if !isWithinEvent { lineOfEvent = lineNumber }
    isWithinEvent = true
    isWithinLine = true
    guard !isDiscarding else { return }
    guard line.count + text.count - Self.lineOverhead <= limit else { throw discardEvent() }
    line += text
  }

  private mutating func endLine() throws(BodyError) -> Event? {
    lineNumber += 1
    guard isWithinLine else { return dispatch() }
    isWithinLine = false
    let text = line
    line = []
    let name = text.prefix { $0 != UInt8(ascii: ":") }
    var value = text.dropFirst(name.count + 1)
    if value.first == UInt8(ascii: " ") { value.removeFirst() }
    switch String(utf8: name) {
    case "event": event.type = Array(value)
    case "data":
      guard event.data.count + value.count <= limit else { throw discardEvent() }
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
    isWithinEvent = false
    isDiscarding = false
    defer { event = Event() }
    return event.data.popLast() == nil ? nil : event
  }

  private mutating func discardEvent() -> BodyError {
    line = []
    event = Event()
    isDiscarding = true
    return .valueTooLarge("An event", limit: limit)
  }
}
