import API
import Broker
import Core
import Curl
import Glibc
import HTTP
import Log
import Reactor
import Subjects

/// Wires the broker, the API and the reactor together, and runs them.
struct Serve {
  var host = "127.0.0.1"
  var port = 8080
  var threads = usableCores()
  var storage = Storage()
  var linger = Interval.seconds(30)
  var heartbeat = Interval.seconds(15)
  var token: String?
  var isOpen = false
  var origins: [String] = []
  var outboundHosts: [AllowedHost] = []
  var limits = Limits()

  func run() throws {
    guard token == nil || !isOpen else {
      throw UsageError("--open lets anyone in, so --token would do nothing. Give one of the two.")
    }
    let address = try Address(host: host, port: port)
    // A peer that has gone and a file that is too large are errors to report, not reasons to die.
    for number in [SIGPIPE, SIGXFSZ] { signal(number, SIG_IGN) }
    var (store, contents) = try storage.open(limits: limits)
    let needsToken = token == nil && !isOpen && !address.isLoopback
    let madeToken = needsToken ? contents.adminToken ?? Self.randomToken() : nil

    let broker = Broker(store: store, clock: SystemClock(), limits: limits, linger: linger)
    let (server, ports) = try makeServer(at: address, for: broker, token: token ?? madeToken)
    do {
      try BrokerPort.restore(contents, on: ports)
    } catch {
      throw storage.refusal(because: error)
    }
    if madeToken != contents.adminToken { ports[0].subjects.edit { $0.adminToken = madeToken } }
    contents = Contents()

    let keeper = LoopBound(ports[0], on: ports[0].loop)
    try server.run(
      prepare: { done in keeper.send { $0.subjects.save { _ in done() } } },
      didStart: { announce(server.address, madeToken: madeToken) },
      finish: { [store] done in keeper.send { $0.shutDown { store.finish(then: done) } } })
  }

  private func makeServer(at address: Address, for broker: Broker, token: String?) throws -> (
    Server, [BrokerPort]
  ) {
    let mode: AccessPolicy.Mode = token.map { .token($0) } ?? (isOpen ? .open : .loopback)
    let access = AccessPolicy(mode, origins: origins, log: Console.log)
    let background = API.Background(
      bodies: try startBackgroundLoop(), simulations: try startBackgroundLoop())
    var ports: [BrokerPort] = []
    let server = try Server(at: address, threads: threads) { eventLoop in
      let loop = eventLoop.loop
      let outbound = CurlOutbound(on: eventLoop, allowing: outboundHosts, limits: limits)
      let services = Services(outbound: outbound, log: Console.log(fromRun:isError:))
      let port = BrokerPort(to: broker, on: loop, services: services)
      ports.append(port)
      let api = API(port: port, access: access, background: background)
      return ConnectionContext(loop: loop, limits: limits, heartbeat: heartbeat, responder: api)
    }
    return (server, ports)
  }

  private func announce(_ address: Address, madeToken: String?) {
    Console.print("weir listening on http://\(address.authority)")
    guard let madeToken else { return }
    Console.print("admin token: \(madeToken)")
    Console.print("watch a stream at http://localhost:\(address.port)/#token=\(madeToken)")
  }

  private static func randomToken() -> String {
    var text: [UInt8] = []
    for _ in 0..<2 { text.append(number: .random(in: 0 ... .max), radix: 16, width: 16) }
    return String(utf8: text)
  }
}
