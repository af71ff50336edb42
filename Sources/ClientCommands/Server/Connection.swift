import Core
import Curl
import Glibc
import JSON
import Reactor
import Signals
import Streams

/// One thread's connection to the server. Each call makes one attempt, and blocks until that is over.
///
/// A call throws `Refusal`, `Interruption`, `Stopped`, or `CommandError` for a fault that will last.
final class Connection {
  /// How soon a wait notices that it is to stop.
  static let tick = Interval.milliseconds(250)
  /// The server is silent for 30 seconds at most, unless its `--heartbeat` is longer.
  static let longestSilence = Interval.seconds(90)

  let server: ServerOptions
  private let session: BlockingSession
  private let clock = SystemClock()

  init(to server: ServerOptions) throws {
    guard let session = BlockingSession(trusting: server.certificatesPath) else {
      throw CommandError("libcurl could not be set up.")
    }
    // A connection that breaks is an error to handle, and must not end the process.
    signal(SIGPIPE, SIG_IGN)
    self.server = server
    self.session = session
  }

  /// Whether any request has reached a server.
  var hasConnected: Bool { session.hasConnected }

  /// Finds out whether the server is there, for a command that may not need it for a long time. If it
  /// is away by then, that is an outage and not a wrong `--url`.
  func makeContact() { _ = probe("/healthz") }

  /// Whether a `GET` of this path succeeds within a second.
  func probe(_ path: String) -> Bool {
    let deadline = clock.now + .seconds(1)
    return (try? send(Request(method: "GET", path: path)) { clock.now > deadline }) != nil
  }

  /// Makes a request, and reads all of its reply.
  func send(_ request: Request, until shouldStop: () -> Bool = { false }) throws -> Reply {
    var reply = try open(request, until: shouldStop)
    while let piece = try nextPiece(until: shouldStop) { reply.body += piece }
    return reply
  }

  /// Makes a request, and leaves the body of a successful reply to `nextPiece`.
  func open(_ request: Request, until shouldStop: () -> Bool = { false }) throws -> Reply {
    session.start(request.outbound(to: server))
    guard case .head(let status, let headers) = try nextEvent(until: shouldStop) else {
      throw Interruption(description: "The server closed the connection.")
    }
    var reply = Reply(status: status, headers: headers)
    if (200..<300).contains(status) { return reply }
    while let piece = try nextPiece(until: shouldStop) { reply.body += piece }
    guard status >= 500 || status == 408 || status == 429 else { throw Refusal(reply) }
    throw Interruption(
      description: Refusal(reply).description,
      retryAfter: .seconds(reply[header: "retry-after"].flatMap { Int(digits: $0.utf8) } ?? 0),
      isBackPressure: status == 429)
  }

  /// The next piece of the body, or `nil` at its end.
  func nextPiece(until shouldStop: () -> Bool = { false }) throws -> [UInt8]? {
    if case .body(let piece) = try nextEvent(until: shouldStop) { piece } else { nil }
  }

  private func nextEvent(until shouldStop: () -> Bool) throws -> OutboundEvent {
    let deadline = clock.now + Self.longestSilence
    while true {
      switch session.next(timeout: Self.tick) {
      case .interruption(let error): throw Interruption(description: error.text)
      case .failure(let error): throw CommandError(error.text)
      case let event?: return event
      case nil where shouldStop():
        session.cancel()
        throw Stopped()
      case nil where clock.now > deadline:
        session.cancel()
        throw Interruption(description: "The server has been silent for \(Self.longestSilence).")
      case nil: continue
      }
    }
  }
}

extension StreamError {
  fileprivate var text: String { json["message"]?.string ?? code }
}
