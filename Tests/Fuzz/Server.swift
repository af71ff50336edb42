import API
import Access
import Broker
import Core
import HTTP
import HTTP1
import JSON
import LocalLog
import Log
import Streams
import Subjects
import Transport

/// The bytes of one connection, in pieces of a size that the first byte gives.
func fuzzHTTP(_ input: [UInt8]) {
  guard let size = input.first.map({ Int($0) + 1 }) else { return }
  let server = Server()
  server.connect(
    sending: stride(from: 1, to: input.count, by: size).map { Array(input[$0...].prefix(size)) })
  server.stop()
}

/// An id that is read is written back as one that means the same, and any stream can resume from it.
func fuzzEventIDs(_ input: [UInt8]) {
  let text = String(utf8: input)
  guard let id = EventID(text) else { return }
  var written: [UInt8] = []
  id.write(to: &written)
  precondition(EventID(String(utf8: written)) == id)

  let server = Server()
  server.request("PUT /pipelines/p", #"{"source":{"subject":"*"},"operators":[{"map":"., ."}]}"#)
  server.request("PUT /subjects/a", #"{"retain":{"values":2}}"#)
  for subject in ["a", "b", "a"] { server.request("POST /subjects/\(subject)", "1 2 3") }
  server.request("POST /subjects/b/finish")
  for path in ["subjects/a/events?", "pipelines/p/events?", "events?subject=*&pipeline=p&"] {
    server.request("GET /\(path)lastEventId=\(text)")
  }
  server.request("GET /subjects/a/values?after=\(text)")
  server.stop()
}

/// The whole of Weir but its sockets, on a virtual clock.
private final class Server {
  private final class Client: Transport {
    let isWritable = true
    let peerAddress = IPAddress.unspecified
    var isReading = true
    var isClosed = false

    func write(_ bytes: [UInt8]) {}
    func handOver(to handler: any TransportHandler) {}
    func finishWriting() {}
    func close() { isClosed = true }
  }

  private let clock = VirtualClock()
  private let port: BrokerPort
  private let context: ConnectionContext

  init() {
    let loop = clock.makeLoop()
    let store = MemoryStore(epoch: Epoch(bits: 0))
    let options = SubjectTable.Options(clock: clock, limits: limits, linger: .seconds(1))
    let broker = Broker(subjects: LocalLog.makeHub(on: store, options: options))
    port = BrokerPort(
      to: broker, on: loop, services: Services(outbound: ScriptedOutbound(on: loop)) { _, _ in })
    let api = API(
      port: port, access: AccessPolicy(.open),
      background: API.BackgroundLoops(bodies: loop.mailbox, simulations: loop.mailbox),
      memory: RequestMemory(account: broker.subjects.memory, limits: limits),
      diagnostics: API.Diagnostics(traffic: TrafficMetrics(), log: { _ in }, usage: Usage.init))
    context = ConnectionContext(loop: loop, limits: limits, heartbeat: .seconds(1), responder: api)
  }

  func request(_ line: String, _ body: String = "") {
    let head = "\(line) HTTP/1.1\r\nHost: h\r\nContent-Length: \(body.utf8.count)\r\n\r\n"
    connect(sending: [Array((head + body).utf8)])
  }

  func connect(sending pieces: [[UInt8]]) {
    let client = Client()
    let connection = HTTP1Connection(on: client, context: context)
    for piece in pieces where !client.isClosed {
      connection.transportDidRead(piece.span)
      connection.transportDidFinishReading()
      turn()
    }
    if !client.isClosed { connection.transportDidReceiveEnd() }
    turn()
    connection.transportDidFail()
  }

  func stop() {
    port.broker.dismantle()
    turn()
  }

  /// A pipeline may never run out of work, so this does only so much of it.
  private func turn() {
    for _ in 0..<16 where port.loop.hasJobs || !port.loop.mailbox.fallAsleep() {
      port.loop.mailbox.deliver()
      port.loop.runJob()
    }
  }
}
