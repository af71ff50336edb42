import Core
import Glibc
package import HTTP

/// Accepts connections on the main thread, and deals them to the workers in turn.
package final class Server {
  /// Leaves room within the five seconds in which Weir promises to exit.
  private static let grace = Interval.milliseconds(2500)

  private let main: EventLoop
  private let listener: Listener
  private var workers: [LoopBound<Worker>] = []
  /// How many workers have yet to finish, once the server is stopping.
  private var draining: Int?

  /// Listens at once, and accepts when it runs. Each worker's context is made by `makeContext`.
  package init(at address: Address, threads: Int, makeContext: (EventLoop) -> ConnectionContext)
    throws(SystemError)
  {
    Self.raiseFileLimit()
    signal(SIGPIPE, SIG_IGN)
    main = try EventLoop()
    listener = try Listener(at: address, on: main)
    for _ in 0..<threads {
      let eventLoop = try EventLoop()
      let worker = Worker(on: eventLoop, context: makeContext(eventLoop))
      workers.append(LoopBound(worker, on: eventLoop.loop))
      try startThread(running: eventLoop)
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

  /// Serves until `SIGTERM` or `SIGINT`, and returns when what was accepted has been answered.
  package func run() { main.run() }

  /// Workers keep turning until the process exits, since they may still be asked things by others.
  private func drain() {
    guard draining == nil else { return }
    draining = workers.count
    listener.close()
    let server = LoopBound(self, on: main.loop)
    for worker in workers {
      worker.send { $0.drain(within: Self.grace) { server.send { $0.workerDidDrain() } } }
    }
  }

  private func workerDidDrain() {
    draining = draining.map { $0 - 1 }
    if draining == 0 { main.stop() }
  }

  private static func raiseFileLimit() {
    let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
    var limit = rlimit()
    guard getrlimit(resource, &limit) == 0 else { return }
    limit.rlim_cur = limit.rlim_max
    setrlimit(resource, &limit)
  }
}
