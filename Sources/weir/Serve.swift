import API
import Broker
import Core
import Curl
import HTTP
import Log
import Reactor

/// Wires the broker, the API and the reactor together, and runs them.
struct Serve {
  var host = "127.0.0.1"
  var port = 8080
  var threads = usableCores()
  var isInMemory = false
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
    let madeToken = token == nil && !isOpen && !address.isLoopback ? Self.randomToken() : nil
    let mode: AccessPolicy.Mode =
      (token ?? madeToken).map { .token($0) } ?? (isOpen ? .open : .loopback)
    let access = AccessPolicy(mode, origins: origins, log: Console.log)

    let broker = Broker(store: MemoryStore(), clock: SystemClock(), limits: limits, linger: linger)
    let background = API.Background(
      bodies: try startBackgroundLoop(), simulations: try startBackgroundLoop())
    let server = try Server(at: address, threads: threads) { eventLoop in
      let loop = eventLoop.loop
      let outbound = CurlOutbound(on: eventLoop, allowing: outboundHosts, limits: limits)
      let services = Services(outbound: outbound, log: Console.log(fromRun:isError:))
      let port = BrokerPort(to: broker, on: loop, services: services)
      let api = API(port: port, access: access, background: background)
      return ConnectionContext(loop: loop, limits: limits, heartbeat: heartbeat, responder: api)
    }

    Console.print("weir listening on http://\(server.address.authority)")
    if let madeToken {
      Console.print("admin token: \(madeToken)")
      Console.print("watch a stream at http://localhost:\(server.address.port)/#token=\(madeToken)")
    }
    if !isInMemory {
      Console.log("values and definitions are kept in memory only, so a restart empties them")
    }
    server.run()
  }

  private static func randomToken() -> String {
    var text: [UInt8] = []
    for _ in 0..<2 { text.append(number: .random(in: 0 ... .max), radix: 16, width: 16) }
    return String(utf8: text)
  }
}
