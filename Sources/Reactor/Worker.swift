import Core
import Transport

/// One event loop and the sockets that it serves.
///
/// A worker belongs to its loop's thread, and lasts as long as the process. A socket stays with the
/// same worker from when it is accepted until it is closed.
final class Worker {
  private static let minCheckInterval = Interval.milliseconds(5)
  private static let maxCheckInterval = Interval.seconds(1)

  let eventLoop: EventLoop
  let idleSockets: IdleSocketSet
  let readBatch = ReadBatch()
  let writeBatch = WriteBatch()
  let peerAddresses = PeerAddresses()

  private let makeHandler: TransportHandlerFactory
  private var sockets: [Socket] = []
  private var deadlineTimer: Timer?
  /// Exists only while the worker is draining.
  private var drainTimer: Timer?

  init(
    on eventLoop: EventLoop, checkingDeadlinesEvery wantedInterval: Interval,
    makeHandler: @escaping TransportHandlerFactory
  ) {
    self.eventLoop = eventLoop
    self.makeHandler = makeHandler
    idleSockets = IdleSocketSet(on: eventLoop)
    eventLoop.didFinishPhase = { [readBatch, writeBatch] in
      readBatch.flush()
      writeBatch.flush()
    }
    let interval = min(max(wantedInterval, Self.minCheckInterval), Self.maxCheckInterval)
    deadlineTimer = Timer(on: eventLoop.loop) { [unowned self] in
      deadlineTimer?.set(after: interval)
      let now = eventLoop.loop.now
      for socket in sockets { socket.handler?.checkDeadlines(at: now) }
    }
    deadlineTimer?.set(after: interval)
  }

  /// Takes over a connection that the listener has accepted.
  func adopt(_ descriptor: Int32) {
    peerAddresses.forget(descriptor)
    let socket = Socket(descriptor: descriptor, worker: self)
    socket.handler = makeHandler(socket)
    socket.indexInWorker = Int32(sockets.count)
    sockets.append(socket)
  }

  /// Releases a socket that has closed. The last socket takes its index.
  func remove(_ socket: Socket) {
    sockets.swapAt(Int(socket.indexInWorker), sockets.count - 1)
    sockets[Int(socket.indexInWorker)].indexInWorker = socket.indexInWorker
    sockets.removeLast()
    if sockets.isEmpty { drainTimer?.set(after: .zero) }
  }

  /// Lets each connection finish the work that it has accepted. Calls `done` when all have closed,
  /// or when the timeout has passed.
  func drain(within timeout: Interval, then done: @escaping () -> Void) {
    drainTimer = Timer(on: eventLoop.loop) { [unowned self] in
      drainTimer = nil
      writeBatch.flush()
      done()
    }
    drainTimer?.set(after: sockets.isEmpty ? .zero : timeout)
    for socket in sockets { socket.handler?.shutDown() }
  }

  /// Has each connection refuse the requests that it has not answered.
  func refuseUnanswered() {
    for socket in sockets { socket.handler?.refuseUnanswered() }
    writeBatch.flush()
  }
}
