import CLibevent
import Glibc
import HTTP

/// A client's socket. While it is idle it owns no buffer, and a subscriber's owns no event either.
///
/// libevent holds an unretained pointer to it. Its worker owns it until `close` frees the event, and
/// lasts as long as the process.
final class Socket: Transport {
  /// What the kernel had no room for: the bytes from `sent` on.
  private final class Backlog {
    var bytes: [UInt8]
    var sent: Int

    init(_ bytes: [UInt8], sent: Int) { (self.bytes, self.sent) = (bytes, sent) }
  }

  var connection: Connection?
  private unowned(unsafe) let worker: Worker
  private var event: OpaquePointer?
  private var backlog: Backlog?
  /// -1 once closed.
  private var descriptor: Int32
  var indexInWorker: Int32 = 0
  private var hasFailed = false
  private var isDeparting = false
  private var expectsSilence = false
  /// Whether the worker's `QuietSockets` have it.
  private var isQuiet = false

  var isReading = true {
    didSet { if isReading != oldValue { updateInterest() } }
  }

  init(descriptor: Int32, worker: Worker) {
    self.descriptor = descriptor
    self.worker = worker
    updateInterest()
  }

  var isCongested: Bool {
    catchUp()
    return backlog != nil
  }

  func write(_ bytes: [UInt8]) {
    guard descriptor >= 0, !bytes.isEmpty else { return }
    catchUp()
    if let backlog {
      backlog.bytes.removeFirst(backlog.sent)
      backlog.sent = 0
      backlog.bytes += bytes
      return
    }
    guard bytes.count > Departures.maxSize else {
      isDeparting = true
      return worker.departures.add(bytes, for: self)
    }
    let count = send(bytes.span)
    if count < bytes.count { keep(Backlog(bytes, sent: count)) }
  }

  /// Sends what it gave to the worker's `Departures`.
  func depart(_ bytes: Span<UInt8>) {
    isDeparting = false
    let count = send(bytes)
    if count < bytes.count { keep(Backlog(bytes.withUnsafeBufferPointer(Array.init), sent: count)) }
  }

  func expectSilence() {
    expectsSilence = true
    updateInterest()
  }

  func finishWriting() {
    catchUp()
    shutdown(descriptor, Int32(SHUT_WR))
  }

  func close() {
    guard descriptor >= 0 else { return }
    catchUp()
    if let event = event.take() { event_free(event) }
    if isQuiet { worker.quietSockets.remove(descriptor) }
    Glibc.close(descriptor)
    (descriptor, backlog, connection) = (-1, nil, nil)
    worker.remove(self)
  }

  /// Whatever depends on a write comes after this, and so cannot tell that it was put off.
  private func catchUp() { if isDeparting { worker.departures.send() } }

  /// A failure is left for the event to report, since the caller may be in the middle of something.
  private func keep(_ rest: Backlog) {
    backlog = rest
    updateInterest()
  }

  private func updateInterest() {
    guard descriptor >= 0 else { return }
    if let event = event.take() { event_free(event) }
    if isQuiet != (isReading && expectsSilence) {
      if isQuiet { worker.quietSockets.remove(descriptor) }
      isQuiet = !isQuiet && worker.quietSockets.add(self, at: descriptor)
    }
    let kinds = (isReading && !isQuiet ? EV_READ : 0) | (backlog != nil ? EV_WRITE : 0)
    guard kinds != 0 else { return }
    event = event_new(
      worker.eventLoop.base, descriptor, Int16(kinds | EV_PERSIST),
      { _, kinds, context in
        guard let context else { return }
        let socket = Unmanaged<Socket>.fromOpaque(context).takeUnretainedValue()
        withExtendedLifetime(socket) { socket.handle(Int32(kinds)) }
      }, Unmanaged.passUnretained(self).toOpaque())
    if let event { event_add(event, nil) }
  }

  func handle(_ kinds: Int32) {
    if kinds & EV_WRITE != 0 { sendUnsent() }
    if kinds & EV_READ != 0, isReading, descriptor >= 0 { receive() }
  }

  private func sendUnsent() {
    guard let backlog else { return }
    let bytes = backlog.bytes
    let count = send(bytes.span.extracting(droppingFirst: backlog.sent))
    guard !hasFailed else { return fail() }
    guard count > 0 else { return }
    backlog.sent += count
    if backlog.sent == bytes.count {
      self.backlog = nil
      updateInterest()
    }
    connection?.transportDidSend()
  }

  /// Returns how many bytes the kernel took.
  private func send(_ bytes: Span<UInt8>) -> Int {
    let count = bytes.withUnsafeBytes {
      Glibc.send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL))
    }
    if count < 0, !Self.isTransient(errno) { hasFailed = true }
    return max(0, count)
  }

  /// Reads once, so that a fast client cannot keep the loop from the others.
  private func receive() {
    guard let connection else { return }
    let count = worker.arrivals.receive(from: descriptor, for: connection)
    if count == 0 { connection.transportDidReceiveEnd() }
    if count < 0, !Self.isTransient(errno) { fail() }
  }

  private func fail() {
    let connection = connection
    close()
    connection?.transportDidFail()
  }

  private static func isTransient(_ code: Int32) -> Bool { code == EAGAIN || code == EINTR }
}
