import Core
import Glibc
package import HTTP

/// Accepts connections on the main thread, and deals them to the workers in turn.
package final class Server {
  /// From the signal on: for connections, for their last answers, and for everything. Weir promises
  /// to exit within five seconds.
  private static let drainTimeout = Interval.milliseconds(2000)
  private static let answerTimeout = Interval.milliseconds(4200)
  private static let exitTimeout = Interval.milliseconds(4600)

  /// Something to wait for. It calls `done` once, on any thread.
  package typealias Step = (_ done: @escaping @Sendable () -> Void) -> Void

  private let main: EventLoop
  private let listener: Listener
  private var eventLoops: [EventLoop] = []
  private var workers: [LoopBound<Worker>] = []
  private var isStopping = false
  private var settle: Step?
  private var finish: Step?

  /// Listens at once, but no loop turns until `run`. Each worker's context is made by `makeContext`.
  package init(at address: Address, threads: Int, makeContext: (EventLoop) -> ConnectionContext)
    throws(SystemError)
  {
    Self.raiseFileLimit()
    main = try EventLoop()
    listener = try Listener(at: address, on: main)
    for _ in 0..<threads {
      let eventLoop = try EventLoop()
      let worker = Worker(on: eventLoop, context: makeContext(eventLoop))
      workers.append(LoopBound(worker, on: eventLoop.loop))
      eventLoops.append(eventLoop)
    }

    var turn = 0
    listener.onAccept = { [workers] descriptor in
      workers[turn].send { $0.adopt(descriptor) }
      turn = (turn + 1) % workers.count
    }
    for number in [SIGTERM, SIGINT] { main.onSignal(number) { [unowned self] in drain() } }
  }

  /// Where it listens, with the port that was chosen if 0 was asked for.
  package var address: Address { listener.address }

  /// The action runs on the main thread, unless the server is stopping.
  package func onHangUp(perform action: @escaping () -> Void) {
    main.onSignal(SIGHUP) { [unowned self] in if !isStopping { action() } }
  }

  /// Starts the loops, waits for `prepare`, and serves until `SIGTERM` or `SIGINT`. ///
  /// It then lets connections finish for a while. `settle` answers the requests whose values are being
  /// stored, the others are refused, and it returns after `finish`. Each step has only so much time.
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

  /// Workers keep turning until the process exits, since they may still be asked things by others.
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

  private func onEachWorker(
    _ work: @escaping @Sendable (Worker, _ done: @escaping () -> Void) -> Void,
    then completion: @escaping () -> Void
  ) {
    var awaited = workers.count
    let report = LoopBound(
      {
        awaited -= 1
        if awaited == 0 { completion() }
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
