package import Core
import Glibc
package import Transport

/// A TCP server: one listening socket, a worker thread for each event loop, and an orderly shutdown.
///
/// The server belongs to the main thread, which only accepts connections and handles signals. It
/// hands connections to the workers in turn. It knows no protocol: whoever creates the server
/// supplies the `TransportHandler` that speaks on each connection.
package final class Server {
  // Weir promises to exit within five seconds of a signal. These timeouts all count from the signal.
  /// Until then, connections may finish by themselves.
  private static let drainTimeout = Interval.milliseconds(2000)
  /// Then, requests that still have no answer are refused.
  private static let answerTimeout = Interval.milliseconds(4200)
  /// Then, `run` returns whatever is unfinished.
  private static let exitTimeout = Interval.milliseconds(4600)

  /// An asynchronous step of start-up or shutdown. It calls `done` once, on any thread.
  package typealias Step = (_ done: @escaping @Sendable () -> Void) -> Void

  private let main: EventLoop
  private let listener: Listener
  private var eventLoops: [EventLoop] = []
  private var workers: [LoopBound<Worker>] = []
  private var isStopping = false
  private var settle: Step?
  private var finish: Step?

  /// Binds the address at once, although no loop turns until `run`.
  ///
  /// - Parameters:
  ///   - address: Where to listen.
  ///   - threads: How many workers serve connections.
  ///   - checkInterval: How often each handler checks its deadlines. It is clamped to between 5
  ///     milliseconds and a second.
  ///   - setUpWorker: Called once for each worker, to create the objects that live on its loop.
  /// - Throws: If the address cannot be bound, or an event loop cannot be created or set up.
  package init(
    at address: Address, threads: Int, checkingDeadlinesEvery checkInterval: Interval,
    setUpWorker: (EventLoop) throws -> TransportHandlerFactory
  ) throws {
    Self.raiseFileLimit()
    main = try EventLoop()
    listener = try Listener(at: address, on: main)
    for _ in 0..<threads {
      let eventLoop = try EventLoop()
      let worker = Worker(
        on: eventLoop, checkingDeadlinesEvery: checkInterval,
        makeHandler: try setUpWorker(eventLoop))
      workers.append(LoopBound(worker, on: eventLoop.loop))
      eventLoops.append(eventLoop)
    }

    var next = 0
    listener.onAccept = { [workers] descriptor in
      workers[next].send { $0.adopt(descriptor) }
      next = (next + 1) % workers.count
    }
    for number in [SIGTERM, SIGINT] { main.onSignal(number) { [unowned self] in drain() } }
  }

  /// Where the server listens, with the port that was chosen if 0 was asked for.
  package var address: Address { listener.address }

  /// Runs the action on the main thread at each `SIGHUP`, unless the server is stopping.
  package func onHangUp(perform action: @escaping () -> Void) {
    main.onSignal(SIGHUP) { [unowned self] in if !isStopping { action() } }
  }

  /// Starts the loops, waits for `prepare`, and serves until `SIGTERM` or `SIGINT`.
  ///
  /// Shutdown has four steps, and timeouts keep any of them from delaying the exit. Connections get
  /// time to finish. `settle` then answers the requests whose values are being stored. All other
  /// requests are refused. Last, `finish` runs, and this method returns.
  package func run(
    prepare: Step, didStart: @escaping () -> Void, settle: @escaping Step, finish: @escaping Step
  ) throws(SystemError) {
    self.settle = settle
    self.finish = finish
    while let eventLoop = eventLoops.popLast() { try startThread(running: eventLoop) }
    let start = LoopBound(
      { [self] in
        guard !isStopping else { return }
        listener.start()
        didStart()
      }, on: main.loop)
    prepare { start.send { $0() } }
    main.run()
  }

  /// Begins the shutdown. Workers keep turning until the process exits, because other loops may
  /// still post to them.
  private func drain() {
    guard !isStopping else { return }
    isStopping = true
    listener.close()
    Timer(on: main.loop, action: refuseUnanswered).set(after: Self.answerTimeout)
    Timer(on: main.loop, action: main.stop).set(after: Self.exitTimeout)
    let server = LoopBound(self, on: main.loop)
    onEachWorker {
      $0.drain(within: Self.drainTimeout, then: $1)
    } then: { [self] in
      settle? { server.send { $0.refuseUnanswered() } }
    }
  }

  private func refuseUnanswered() {
    let main = LoopBound(main, on: main.loop)
    onEachWorker { worker, done in
      worker.refuseUnanswered()
      done()
    } then: { [self] in
      finish.take()? { main.send { $0.stop() } }
    }
  }

  /// Runs `work` on every worker's thread, and then `completion` on the main thread.
  private func onEachWorker(
    _ work: @escaping @Sendable (Worker, _ done: @escaping () -> Void) -> Void,
    then completion: @escaping () -> Void
  ) {
    var remaining = workers.count
    let report = LoopBound(
      {
        remaining -= 1
        if remaining == 0 { completion() }
      }, on: main.loop)
    for worker in workers { worker.send { work($0) { report.send { $0() } } } }
  }

  private static func raiseFileLimit() {
    let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
    var limit = rlimit()
    guard getrlimit(resource, &limit) == 0 else { return }
    limit.rlim_cur = limit.rlim_max
    setrlimit(resource, &limit)
  }
}
