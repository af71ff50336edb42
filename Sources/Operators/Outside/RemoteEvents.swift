import Bodies
import Core
import JSON
import Signals
import Streams

/// Turns the bodies of an `sse` source's connections into values, one event at a time.
struct RemoteEvents {
  struct Format {
    let expectation: Expectation?
    let isEnveloped: Bool
  }

  private static let stepsPerEvent = 16

  /// It outlives each connection, to keep the event id and the delay for the next.
  var parser: EventStreamParser
  /// Whether `next` may find more without more input.
  private(set) var hasInput = false

  private let format: Format
  private let limits: Limits
  private var decoder: ContentDecoder?
  private var unparsed = ArraySlice<UInt8>()

  init(format: Format, limits: Limits) {
    self.format = format
    self.limits = limits
    parser = EventStreamParser(limit: limits.value)
  }

  var footprint: Int { unparsed.count + parser.footprint }

  mutating func begin(_ head: ReplyHead) throws(StreamError) {
    guard head.isEventStream else {
      let type = head.headers["content-type"]?.string ?? ""
      throw StreamError(
        code: "decode", message: "The reply is \(type.quoted), and not text/event-stream.")
    }
    do { decoder = try head.makeDecoder() } catch { throw StreamError(undecodable: error) }
  }

  mutating func append(_ bytes: [UInt8]) {
    decoder?.append(bytes[...], isLast: false)
    hasInput = true
  }

  /// Discards any incomplete event when a connection ends.
  mutating func end() {
    decoder = nil
    unparsed = []
    hasInput = false
    parser.restart()
  }

  /// Reads up to the end of one event, and returns its value if it has one.
  mutating func next(paying meter: Meter) throws(StreamError) -> Payload? {
    meter.spend(steps: Self.stepsPerEvent)
    do {
      if unparsed.isEmpty {
        let text = try decoder?.next()
        hasInput = text != nil
        unparsed = text ?? []
      }
    } catch {
      throw StreamError(undecodable: error)
    }
    let before = unparsed.count
    let event: EventStreamParser.Event?
    do { event = try parser.next(from: &unparsed) } catch { throw tooLarge }
    meter.spend(bytes: before - unparsed.count)
    guard let event, !event.isControl else { return nil }
    let value = try value(of: event.data[...])
    return format.isEnveloped ? try envelope(of: event, around: value) : value
  }

  private var tooLarge: StreamError { .tooLarge("An event", for: limits) }

  private func value(of data: ArraySlice<UInt8>) throws(StreamError) -> Payload {
    switch format.expectation {
    case .json: return try Payload(parsing: data, within: limits)
    case nil: if let json = try? Payload(parsing: data, within: limits) { return json }
    case .text: break
    }
    let text: String
    do { text = try decoder?.string(from: data) ?? "" } catch {
      throw StreamError(undecodable: error)
    }
    guard let payload = Payload(.string(text), within: limits) else { throw tooLarge }
    return payload
  }

  private func envelope(of event: EventStreamParser.Event, around value: Payload)
    throws(StreamError) -> Payload
  {
    let envelope: JSON = [
      "event": .string(event.type.isEmpty ? "message" : String(utf8: event.type)),
      "id": parser.lastEventID.isEmpty ? .null : .string(parser.lastEventID),
      "value": value.value,
    ]
    guard let payload = Payload(envelope, within: limits) else { throw tooLarge }
    return payload
  }
}
