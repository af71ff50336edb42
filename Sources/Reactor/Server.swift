import Core
import Glibc
package import HTTP

/// Accepts connections on the main thread, and deals them to the workers in turn.
package final class Server {
  /// For connections, and for everything. Weir promises to exit within five seconds.
  private static let grace = Interval.milliseconds(2500)
  private static let patience = Interval.milliseconds(4500)

  /// Something to wait for. It calls `done` once, on any thread.
  package typealias Step = (_ done: @escaping @Sendable () -> Void) -> Void

  private let main: EventLoop
  private let listener: Listener
  private var eventLoops: [EventLoop] = []
  private var workers: [LoopBound<Worker>] = []
  /// How many workers have yet to finish, once the server is stopping.
  private var draining: Int?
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
    main.onSignal(SIGHUP) { [unowned self] in if draining == nil { action() } }
  }

  /// Starts the loops, waits for `prepare`, and serves until `SIGTERM` or `SIGINT`. It returns when
  /// what was accepted has been answered and `finish` is done, or they have had their time.
  package func run(prepare: Step, didStart: @escaping () -> Void, finish: @escaping Step)
    throws(SystemError)
  {
    self.finish = finish
    while let eventLoop = eventLoops.popLast() { try startThread(running: eventLoop) }
    let start = LoopBound(
      { [self] in
        guard draining == nil else { return }
        listener.start()
        didStart()
      }, on: main.loop)
    prepare { start.send { $0() } }
    main.run()
  }

  /// Workers keep turning until the process exits, since they may still be asked things by others.
  private func drain() {
    guard draining == nil else { return }
    draining = workers.count
    listener.close()
    Timer(on: main.loop, action: main.stop).set(after: Self.patience)
    let server = LoopBound(self, on: main.loop)
    for worker in workers {
      worker.send { $0.drain(within: Self.grace) { server.send { $0.workerDidDrain() } } }
    }
  }

  private func workerDidDrain() {
    draining = draining.map { $0 - 1 }
    guard draining == 0 else { return }
    let main = LoopBound(main, on: main.loop)
    finish? { main.send { $0.stop() } }
  }

  private static func raiseFileLimit() {
    let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
    var limit = rlimit()
    guard getrlimit(resource, &limit) == 0 else { return }
    limit.rlim_cur = limit.rlim_max
    setrlimit(resource, &limit)
  }
}
