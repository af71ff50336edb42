import API
import Access
import Broker
import Core
import HTTP
import JSON
import LocalLog
import Log
import Streams
import Subjects
import TestSupport
import Testing

/// The API and a broker on one loop and a virtual clock, with no protocol in front of them.
final class TestServer {
  let api: API
  private let clock = VirtualClock()
  private let port: BrokerPort

  init(access: AccessPolicy = AccessPolicy(.loopback), limits: Limits = Limits()) {
    let loop = clock.makeLoop()
    let store = MemoryStore(epoch: Epoch(bits: 0))
    let options = SubjectTable.Options(clock: clock, limits: limits, linger: .seconds(1))
    let broker = Broker(subjects: LocalLog.makeHub(on: store, options: options))
    port = BrokerPort(
      to: broker, on: loop, services: Services(outbound: ScriptedOutbound(on: loop)) { _, _ in })

    api = API(
      port: port, access: access,
      background: API.BackgroundLoops(bodies: loop.mailbox, simulations: loop.mailbox),
      memory: RequestMemory(account: broker.subjects.memory, limits: limits),
      diagnostics: API.Diagnostics(traffic: TrafficMetrics(), log: { _ in }, usage: Usage.init))
  }

  /// Hands a request to the API, and lets it do all that it can.
  @discardableResult
  func request(
    _ method: Method, _ target: String, headers: [(name: String, value: String)] = [],
    body: String = "", readsReply: Bool = true
  ) throws -> MemoryExchange {
    let head = try #require(RequestHead(method: method, target: target, headers: headers))
    let exchange = MemoryExchange(head, bodyLength: body.utf8.count)
    exchange.readsReply = readsReply
    exchange.send(body, isLast: true)
    api.handle(exchange)
    settle()
    return exchange
  }

  /// Hands the API the head of a `POST`, whose body the test sends later.
  func post(_ target: String, announcing length: Int?) throws -> MemoryExchange {
    let head = try #require(RequestHead(method: .post, target: target, headers: []))
    let exchange = MemoryExchange(head, bodyLength: length)
    api.handle(exchange)
    return exchange
  }

  func get(_ target: String) throws -> JSON { try request(.get, target).json }

  func memory(for use: MemoryAccount.Use) -> Int { port.broker.subjects.memory[use].value }

  func wait(_ interval: Interval) { clock.advance(by: interval, running: [port.loop]) }

  /// Runs the loop until it has nothing left to do.
  func settle() { clock.settle([port.loop]) }
}

extension MemoryExchange {
  /// The reply, which must be well-formed.
  var json: JSON {
    get throws { JSON(minified: try Minifier.single(ArraySlice(responseText.utf8), maxDepth: 64)) }
  }
}

extension Limits {
  init(memory: Int) {
    self.init()
    self.memory = memory
  }
}

/// A JSON string of this many bytes.
func text(ofSize size: Int, beginning: String = "") -> String {
  "\"\(beginning)\(String(repeating: "x", count: size - 2 - beginning.utf8.count))\""
}
