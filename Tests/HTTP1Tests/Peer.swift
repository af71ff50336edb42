import Core
import HTTP
import HTTP1
import TestSupport
import Transport

/// The client's end of a connection, with no socket. The server echoes bodies.
final class Peer: Transport, Responder, ResponseStreamDelegate {
  let commonHeaders = Headers()
  let peerAddress = IPAddress.unspecified
  var isWritable = true
  var isReading = true
  private(set) var isClosed = false
  private(set) var hasFinished = false
  private(set) var faults: [HTTPError] = []
  /// The request to `/hold`, which is left for a test to answer.
  private(set) var held: (any Exchange)?
  private(set) var stream: (any ResponseStream)?
  private(set) var happenings: [String] = []

  private let clock = VirtualClock()
  private var output: [UInt8] = []
  private(set) lazy var connection = HTTP1Connection(
    on: self,
    context: ConnectionContext(
      loop: clock.makeLoop(), limits: Limits(), heartbeat: .seconds(15), responder: self))

  func send(_ text: String) { send(Array(text.utf8)) }

  func send(_ bytes: [UInt8]) {
    connection.transportDidRead(bytes.span)
    connection.transportDidFinishReading()
  }

  /// What the server has written since the last call, without the headers that every response has.
  func receive() -> String {
    receiveWhole().replacing(
      /Cache-Control: no-store\r\nDate: [^\r]*\r\n/.matchingSemantics(.unicodeScalar), with: "")
  }

  func receiveWhole() -> String {
    defer { output = [] }
    return String(utf8: output)
  }

  func wait(seconds: Int) {
    _ = connection
    clock.advance(by: .seconds(seconds), running: [])
    connection.checkDeadlines(at: clock.now)
  }

  func write(_ bytes: [UInt8]) { output += bytes }
  func handOver(to handler: any TransportHandler) {}
  func finishWriting() { hasFinished = true }
  func close() { isClosed = true }

  func handle(_ exchange: any Exchange) {
    switch String(utf8: exchange.head.path) {
    case "/hold":
      held = exchange
      exchange.onInterruption = { [unowned self] in happenings.append("\($0)") }
    case "/stream":
      stream = exchange.beginStream(Response())
      stream?.delegate = self
      stream?.flush()
    case "/reply", "/sized":
      stream = exchange.beginReply(Response(), length: exchange.head.path == "/sized" ? 2 : nil)
      stream?.delegate = self
    case "/refuse":
      exchange.respond(Response(.forbidden))
    default:
      exchange.readBody(limit: 1000) { exchange.respond(Response(body: Array($0))) }
    }
  }

  func response(to error: HTTPError) -> Response {
    faults.append(error)
    return Response(.badRequest)
  }

  func streamDidBecomeWritable() { happenings.append("drained") }
  func streamIsIdle() { happenings.append("idle") }
  func streamWasInterrupted() { happenings.append("interrupted") }
}

func request(_ line: String, _ headers: String..., body: String = "") -> String {
  (["\(line) HTTP/1.1", "Host: h"] + headers + ["", body]).joined(separator: "\r\n")
}

func echo(_ body: String) -> String {
  "HTTP/1.1 200 OK\r\nContent-Length: \(body.utf8.count)\r\n\r\n\(body)"
}
