import API
import Access
import Broker
import Core
import HTTP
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

  init(access: AccessPolicy = AccessPolicy(.open)) {
    let loop = clock.makeLoop()
    let store = MemoryStore(epoch: Epoch(bits: 0))
    let options = SubjectTable.Options(clock: clock, limits: Limits(), linger: .seconds(1))
    let broker = Broker(subjects: LocalLog.makeHub(on: store, options: options))
    port = BrokerPort(
      to: broker, on: loop, services: Services(outbound: ScriptedOutbound(on: loop)) { _, _ in })
    api = API(
      port: port, access: access,
      background: API.BackgroundLoops(bodies: loop.mailbox, simulations: loop.mailbox),
      diagnostics: API.Diagnostics(traffic: TrafficMetrics(), log: { _ in }, usage: Usage.init))
  }

  /// Hands a request to the API, and lets it do all that it can.
  @discardableResult
  func request(
    _ method: Method, _ target: String, headers: [(name: String, value: String)] = [],
    body: String = ""
  ) throws -> MemoryExchange {
    let head = try #require(RequestHead(method: method, target: target, headers: headers))
    let exchange = MemoryExchange(head, body: body)
    api.handle(exchange)
    settle()
    return exchange
  }

  /// Runs the loop until it has nothing left to do.
  func settle() { clock.settle([port.loop]) }
}
