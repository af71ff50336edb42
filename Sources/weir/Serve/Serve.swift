import API
import Access
import Broker
import Cluster
import Core
import Curl
import Glibc
import HTTP
import LocalLog
import Log
import Reactor
import Subjects
import TLS
import Users

/// Wires the store, the broker, the API and the reactor together, and runs them.
struct Serve {
  var host = "127.0.0.1"
  var port = 8080
  var threads: Int
  var protocols = ProtocolOptions()
  var storage = Storage()
  var cluster = ClusterOptions()
  var definitionsPath: String?
  var secretsFolder: String?
  var hasDemo = false
  var linger = Interval.seconds(30)
  var heartbeat = Interval.seconds(15)
  var logFormat = Logger.Format.text
  var access = AccessOptions()
  var outboundHosts: [AllowedHost] = []
  var limits = Limits()
  private let machine = Machine()

  init() {
    threads = machine.defaultThreads
    limits.memory = machine.defaultMemory
  }

  func run() throws {
    // A peer that has gone and a file that is too large are errors to report, not reasons to die.
    for number in [SIGPIPE, SIGXFSZ, SIGHUP] { signal(number, SIG_IGN) }
    let logger = Logger(logFormat)
    do {
      try serve(logger: logger)
    } catch  where logFormat == .json {
      logger.log(.error, "\(error)")
      exit(error is UsageError ? 2 : 1)
    }
  }

  private func serve(logger: Logger) throws {
    try access.check()
    try cluster.check(beside: storage, hasDemo: hasDemo)
    let loader = Loader(file: definitionsPath.map(JSONFile.init), limits: limits, logger: logger)
    let secrets = try SecretLoader(folder: secretsFolder, logger: logger)
    try cluster.isWanted
      ? serveAsNode(loader: loader, secrets: secrets, logger: logger)
      : serveAlone(loader: loader, secrets: secrets, logger: logger)
  }

  private func serveAlone(loader: Loader, secrets: SecretLoader, logger: Logger) throws {
    let address = try address()
    let stack = try protocols.load()
    var loaded = try loader.read()
    var (store, contents) = try storage.open(limits: limits, logger: logger)
    let storedToken = contents.state[.adminToken].map { String(utf8: $0) }
    let madeToken =
      access.lacksToken(at: address) ? storedToken ?? String.randomHex() : nil

    let demo = hasDemo ? Demo(beside: contents, logger: logger) : Demo()
    let options = SubjectTable.Options(
      clock: SystemClock(), limits: limits, linger: linger, transient: demo.names)
    let broker = Broker(
      subjects: LocalLog.makeHub(on: store, restoring: contents, options: options),
      secrets: secrets.store)
    broker.revocations.restore(from: contents.state)
    let (server, ports) = try makeServer(
      at: address, speaking: stack, for: broker,
      policy: access.policy(madeToken: madeToken, logger: logger),
      logger: logger)
    let startRuns: @Sendable () -> Void
    do { startRuns = try PipelineRestorer(on: ports).restore(contents, repairs: loaded) } catch {
      throw storage.refusal(because: error)
    }
    try demo.load(on: ports[0])
    if let madeToken, madeToken != storedToken {
      ports[0].subjects.edit([.setBytes(.adminToken, Array(madeToken.utf8))])
    }
    contents = Contents()

    let mainPort = LoopBound(ports[0], on: ports[0].loop)
    server.onHangUp { reload(stack, secrets, loader, of: broker, on: mainPort) }
    try server.run(
      prepare: { done in
        loader.load(loaded.take(), on: mainPort) { port in
          secrets.requireSecrets(of: broker)
          startRuns()
          port.subjects.save { _ in done() }
        }
      },
      didStart: {
        announce(server.address, scheme: stack.scheme, madeToken: madeToken, logger: logger)
      },
      settle: { done in mainPort.send { $0.shutDown(then: done) } },
      finish: { [store] done in store.finish(then: done) })
  }

  /// If NATS is down, it listens but is not ready. It first waits for NATS only if it has to make
  /// an admin token, or has `--load`.
  private func serveAsNode(loader: Loader, secrets: SecretLoader, logger: Logger) throws {
    let address = try address()
    let stack = try protocols.load()
    let loaded = try loader.read()
    let node = ClusterNode(
      options: SubjectTable.Options(clock: SystemClock(), limits: limits, linger: linger))
    let broker = Broker(subjects: node.hub, topology: node, secrets: secrets.store)
    let replica = try cluster.join(as: node, serving: broker, logger: logger)
    let madeToken =
      access.lacksToken(at: address)
      ? replica.adminToken(proposing: String.randomHex()) : nil
    let (server, ports) = try makeServer(
      at: address, speaking: stack, for: broker,
      policy: access.policy(madeToken: madeToken, logger: logger),
      logger: logger)

    let mainPort = LoopBound(ports[0], on: ports[0].loop)
    mainPort.send { node.catchUpPipelines(on: $0) }
    server.onHangUp { reload(stack, secrets, loader, of: broker, on: mainPort) }
    try server.run(
      prepare: { done in
        // A node learns what is stored only as it catches up, which may be after it has begun to listen.
        let requireSecrets: @Sendable (BrokerPort) -> Void = { port in
          node.catchUpPipelines(on: port)
          secrets.requireSecrets(of: broker)
        }
        guard let loaded else {
          replica.send { $0.whenCaughtUp { mainPort.send(requireSecrets) } }
          return done()
        }
        loader.load(loaded, once: replica, on: mainPort) {
          mainPort.send { port in
            requireSecrets(port)
            done()
          }
        }
      },
      didStart: {
        announce(server.address, scheme: stack.scheme, madeToken: madeToken, logger: logger)
      },
      settle: { done in mainPort.send { $0.shutDown(then: done) } }, finish: { done in done() })
  }

  /// The secrets come first, since the definitions may name new ones.
  private func reload(
    _ stack: ProtocolStack, _ secrets: SecretLoader, _ loader: Loader, of broker: Broker,
    on mainPort: LoopBound<BrokerPort>
  ) {
    guard secretsFolder != nil || definitionsPath != nil || stack.certificate != nil else {
      return loader.logger.log(
        .warning, "SIGHUP does nothing without --load, --secrets or --tls-cert")
    }
    stack.reload(logger: loader.logger)
    secrets.reload(for: broker)
    loader.reload(on: mainPort)
  }

  private func address() throws(UsageError) -> Address {
    do { return try Address(host: host, port: port) } catch {
      throw UsageError("\(error). Check --host.")
    }
  }

  private func makeServer(
    at address: Address, speaking stack: ProtocolStack, for broker: Broker, policy: AccessPolicy,
    logger: Logger
  ) throws -> (Server, [BrokerPort]) {
    let background = API.BackgroundLoops(
      bodies: try startBackgroundLoop(), simulations: try startBackgroundLoop())
    let memory = RequestMemory(account: broker.subjects.memory, limits: limits)

    let traffic = TrafficMetrics()
    var diagnostics = API.Diagnostics(
      traffic: traffic, log: { logger.log(.warning, $0) }, usage: Usage.current)
    diagnostics.certificateExpiry = { stack.certificate?.expiry }
    var policy = policy
    policy.usesTLS = stack.certificate != nil
    var ports: [BrokerPort] = []
    let checkInterval = Interval(nanoseconds: heartbeat.nanoseconds / 4)
    let server = try Server(at: address, threads: threads, checkingDeadlinesEvery: checkInterval) {
      eventLoop in
      let loop = eventLoop.loop
      let outbound = CurlOutbound(on: eventLoop, allowing: outboundHosts, limits: limits)
      let services = Services(outbound: outbound) { logger.log($1 ? .error : .info, $0) }
      let port = BrokerPort(to: broker, on: loop, services: services)
      ports.append(port)
      let api = API(
        port: port, access: policy, background: background, memory: memory, diagnostics: diagnostics
      )
      let context = ConnectionContext(
        loop: loop, limits: limits, heartbeat: heartbeat, responder: api, traffic: traffic)
      return try stack.makeHandlerFactory(context: context, account: broker.subjects.memory)
    }
    return (server, ports)
  }

  private func announce(_ address: Address, scheme: String, madeToken: String?, logger: Logger) {
    let chosen = "--threads \(threads) and --max-memory \(limits.memory.byteSizeDescription)"
    logger.log(.info, "running with \(chosen) (\(machine.summary))")
    Console.print("weir listening on \(scheme)://\(address.authority)")
    if let madeToken {
      logger.announce("admin token: \(madeToken)")
      logger.announce("the console is at \(scheme)://localhost:\(address.port)/#token=\(madeToken)")
    }
    if let secret = access.tokens.secret, secret.utf8.count < AccessOptions.safeSecretLength {
      let advice = "Give it at least \(AccessOptions.safeSecretLength) random bytes."
      logger.log(.warning, "--jwt-secret is short enough to be guessed from a token. \(advice)")
    }
  }
}

extension StateKey {
  /// The admin token that a single server has made for itself.
  fileprivate static let adminToken = StateKey(
    owner: "server", section: "secrets", name: "admin-token")
}
