import Bodies
package import Core
import Glibc
import JSON
import Reactor

/// `weir sub`: prints a stream's values as NDJSON, and resumes it whenever it breaks off.
///
/// It needs no counted demand, because it reads the socket only as fast as its output is taken.
package final class Subscriber {
  /// What to read.
  package enum Source {
    case subjects(NamePattern)
    case pipeline(Name, parameters: [(key: String, value: String)])
  }

  private let connection: Connection
  private let source: Source
  private let request: Request
  private var backoff: Backoff
  /// How many more values to print, if there is a limit.
  private var remaining: Int?
  private var isInterrupted = false
  private var parser = EventStreamParser(limit: .max)
  private var output: [UInt8] = []

  package init(
    to source: Source, from start: String?, limit: Int?, printsEnvelopes: Bool,
    on server: ServerOptions
  ) throws {
    connection = try Connection(to: server)
    backoff = Backoff(on: connection, timeout: nil)
    remaining = limit
    self.source = source
    var request = Self.request(for: source)
    if let start { request.query.append(("from", start)) }
    if printsEnvelopes { request.query.append(("envelope", "true")) }
    self.request = request
  }

  /// Returns when the stream finishes, the limit is reached, or nobody reads the output any more.
  package func run() throws {
    warnOfPipelineWithSameName()
    while true {
      do {
        return try readStream()
      } catch let interruption as Interruption {
        parser.restart()
        isInterrupted = true
        try backoff.wait(after: interruption)
      } catch is Stopped {
        return
      } catch let refusal as Refusal where !parser.lastEventID.isEmpty {
        throw CommandError("\(refusal) To go on from here, use --from \(parser.lastEventID)")
      }
    }
  }

  /// Subscribing creates a subject, so someone who forgot `--pipeline` would wait in silence.
  private func warnOfPipelineWithSameName() {
    guard case .subjects(let pattern) = source, let name = pattern.name,
      connection.probe("/pipelines/\(name)")
    else { return }
    Console.complain("Reading the subject \(name). For the pipeline, use --pipeline \(name).")
  }

  private static func request(for source: Source) -> Request {
    switch source {
    case .subjects(let pattern) where pattern.name != nil:
      Request(method: "GET", path: "/subjects/\(pattern)/events")
    case .subjects(let pattern):
      Request(method: "GET", path: "/events", query: [("subject", pattern.description)])
    case .pipeline(let name, let parameters):
      Request(
        method: "GET", path: "/pipelines/\(name)/events",
        query: parameters.map { ("param.\($0.key)", $0.value) })
    }
  }

  /// Reads one connection, and returns only if the stream is over.
  private func readStream() throws {
    var request = request
    if !parser.lastEventID.isEmpty { request.query.append(("lastEventId", parser.lastEventID)) }
    if let remaining { request.query.append(("limit", String(remaining))) }
    let reply = try connection.open(request)
    if reply.status == 204 { return }
    guard reply[header: "content-type"]?.hasPrefix("text/event-stream") == true else {
      throw Refusal(reply)
    }
    // The stream may have been open for days, so an outage is timed from its end.
    var hasSubscribed = false
    defer { if hasSubscribed { backoff = Backoff(on: connection, timeout: nil) } }
    while var piece = try connection.nextPiece(until: { Console.isAbandoned })?[...] {
      while let event = try parser.next(from: &piece) {
        hasSubscribed = true
        if isInterrupted { Console.complain("Connected.") }
        isInterrupted = false
        if try handle(event) { return try flush() }
      }
      try flush()
    }
    throw Interruption(description: "The server has ended the connection.")
  }

  /// Returns whether the stream is over.
  private func handle(_ event: EventStreamParser.Event) throws -> Bool {
    guard event.isControl else {
      output += event.data
      output.append(UInt8(ascii: "\n"))
      remaining = remaining.map { $0 - 1 }
      return remaining == 0
    }
    // What goes to standard error then stands in its place among the values.
    try flush()
    let data = (try? JSON(parsing: event.data[...], maxDepth: Limits.deepestJSON)) ?? .null
    let stream = (data["subject"] ?? data["pipeline"])?.string.map { " in \($0)" } ?? ""
    switch String(utf8: event.type) {
    case "weir-gap":
      Console.complain("gap\(stream): \(data["missed"]?.int.map(String.init) ?? "some") missed")
    case "weir-reset": Console.complain("reset\(stream): \(data["reason"]?.string ?? "")")
    case "weir-warning": Console.complain("warning: \(String(utf8: event.data))")
    case "weir-end":
      if let error = data["error"] { Console.complain("failure\(stream): \(Self.text(of: error))") }
    case "weir-completion":
      if let error = data["error"] { throw CommandError("failure: \(Self.text(of: error))") }
      return true
    default: break
    }
    return false
  }

  /// An error is a publisher's text. As JSON it cannot break the line or send escapes to a terminal.
  private static func text(of error: JSON) -> String { String(utf8: error.encoded) }

  private func flush() throws {
    defer { output.removeAll(keepingCapacity: true) }
    guard !Console.write(output, to: STDOUT_FILENO) else { return }
    // As in `weir sub NAME | head`, which is no failure.
    if errno == EPIPE { throw Stopped() }
    throw CommandError(cannot: "write to standard output")
  }
}
