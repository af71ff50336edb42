import Core
import HTTP

/// One event loop with its connections. A connection stays with its worker for life.
final class Worker {
  let eventLoop: EventLoop
  let quietSockets: QuietSockets
  let arrivals = Arrivals()
  let departures = Departures()

  private let context: ConnectionContext
  private var sockets: [Socket] = []
  private var ticker: Timer?
  private var cutoff: Timer?

  init(on eventLoop: EventLoop, context: ConnectionContext) {
    self.eventLoop = eventLoop
    self.context = context
    quietSockets = QuietSockets(on: eventLoop)
    eventLoop.didFinishPhase = { [arrivals, departures] in
      arrivals.deliver()
      departures.send()
    }
    let quarterBeat = Interval(nanoseconds: context.heartbeat.nanoseconds / 4)
    let period = min(max(quarterBeat, .milliseconds(5)), .seconds(1))
    ticker = Timer(on: eventLoop.loop) { [unowned self] in
      ticker?.set(after: period)
      let now = eventLoop.loop.now
      for socket in sockets { socket.connection?.checkDeadlines(at: now) }
    }
    ticker?.set(after: period)
  }

  func adopt(_ descriptor: Int32) {
    let socket = Socket(descriptor: descriptor, worker: self)
    socket.connection = Connection(on: socket, context: context)
    socket.indexInWorker = Int32(sockets.count)
    sockets.append(socket)
  }

  func remove(_ socket: Socket) {
    sockets.swapAt(Int(socket.indexInWorker), sockets.count - 1)
    sockets[Int(socket.indexInWorker)].indexInWorker = socket.indexInWorker
    sockets.removeLast()
    if sockets.isEmpty { cutoff?.set(after: .zero) }
  }

  /// Lets each connection finish what it has accepted, and calls `done` when all have, or in time.
  func drain(within grace: Interval, then done: @escaping () -> Void) {
    cutoff = Timer(on: eventLoop.loop) { [unowned self] in
      cutoff = nil
      departures.send()
      done()
    }
    cutoff?.set(after: sockets.isEmpty ? .zero : grace)
    for socket in sockets { socket.connection?.shutDown() }
  }

  /// Sends 503 to every request that has had no answer.
  func refuseUnanswered() {
    for socket in sockets { socket.connection?.refuseUnanswered() }
    departures.send()
  }
}
