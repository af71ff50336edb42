import CLibevent
import Core
import Glibc
import Transport

/// The `Transport` of one accepted TCP connection.
///
/// A socket belongs to its worker's thread. It owns a buffer only while the kernel has no room for
/// what was written, and a subscriber's socket owns no libevent event either.
///
/// libevent and `IdleSocketSet` hold unretained pointers to the socket. That is safe because the
/// worker retains the socket until `close` has taken it out of both, and the worker itself lasts as
/// long as the process.
final class Socket: Transport {
  /// Output that the kernel had no room for: the bytes from `sentCount` on.
  private final class SendBuffer {
    var bytes: [UInt8]
    var sentCount: Int

    init(_ bytes: [UInt8], sentCount: Int) {
      self.bytes = bytes
      self.sentCount = sentCount
    }
  }

  /// `nil` once the socket is closed.
  var handler: (any TransportHandler)?
  private unowned(unsafe) let worker: Worker
  private var event: OpaquePointer?
  private var sendBuffer: SendBuffer?
  /// -1 once the socket is closed.
  private var descriptor: Int32
  var indexInWorker: Int32 = 0
  private var hasSendFailed = false
  private var hasBatchedWrite = false
  private var expectsNoMoreInput = false
  private var isInIdleSet = false

  var isReading = true {
    didSet { if isReading != oldValue { updateInterest() } }
  }

  init(descriptor: Int32, worker: Worker) {
    self.descriptor = descriptor
    self.worker = worker
    updateInterest()
  }

  // MARK: Transport

  var isWritable: Bool {
    flushBatchedWrite()
    return sendBuffer == nil
  }

  var peerAddress: IPAddress { worker.peerAddresses.address(ofPeerAt: descriptor) }

  func write(_ bytes: [UInt8]) {
    guard descriptor >= 0, !bytes.isEmpty else { return }
    flushBatchedWrite()
    if let sendBuffer {
      sendBuffer.bytes.removeFirst(sendBuffer.sentCount)
      sendBuffer.sentCount = 0
      sendBuffer.bytes += bytes
    } else if bytes.count <= WriteBatch.maxWriteSize {
      hasBatchedWrite = true
      worker.writeBatch.add(bytes, for: self)
    } else {
      let count = send(bytes.span)
      if count < bytes.count { sendLater(SendBuffer(bytes, sentCount: count)) }
    }
  }

  func expectNoMoreInput() {
    expectsNoMoreInput = true
    updateInterest()
  }

  func handOver(to handler: any TransportHandler) {
    if descriptor >= 0 { self.handler = handler }
  }

  func finishWriting() {
    flushBatchedWrite()
    shutdown(descriptor, Int32(SHUT_WR))
  }

  func close() {
    guard descriptor >= 0 else { return }
    flushBatchedWrite()
    if let event = event.take() { event_free(event) }
    if isInIdleSet { worker.idleSockets.remove(descriptor) }
    Glibc.close(descriptor)
    descriptor = -1
    sendBuffer = nil
    handler = nil
    worker.remove(self)
  }

  // MARK: Sending

  /// Sends the bytes that `write` gave to the worker's `WriteBatch`.
  func sendBatched(_ bytes: Span<UInt8>) {
    hasBatchedWrite = false
    let count = send(bytes)
    guard count < bytes.count else { return }
    sendLater(SendBuffer(bytes.withUnsafeBufferPointer(Array.init), sentCount: count))
  }

  /// Everything that depends on an earlier write calls this first, so batching cannot be observed.
  private func flushBatchedWrite() {
    if hasBatchedWrite { worker.writeBatch.flush() }
  }

  /// A failed send also ends up here. The write event then reports the failure, because the handler
  /// must not be called from within `write`.
  private func sendLater(_ buffer: SendBuffer) {
    sendBuffer = buffer
    updateInterest()
  }

  private func drainSendBuffer() {
    guard let sendBuffer else { return }
    let bytes = sendBuffer.bytes
    let count = send(bytes.span.extracting(droppingFirst: sendBuffer.sentCount))
    guard !hasSendFailed else { return fail() }
    guard count > 0 else { return }
    sendBuffer.sentCount += count
    if sendBuffer.sentCount == bytes.count {
      self.sendBuffer = nil
      updateInterest()
    }
    handler?.transportDidSend()
  }

  /// Returns how many bytes the kernel took.
  private func send(_ bytes: Span<UInt8>) -> Int {
    let count = bytes.withUnsafeBytes {
      Glibc.send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL))
    }
    if count < 0, !Self.isTransient(errno) { hasSendFailed = true }
    return max(0, count)
  }

  // MARK: Events

  /// Acts on the socket's readiness. `kinds` are libevent's `EV_` flags.
  func handle(_ kinds: Int32) {
    if kinds & EV_WRITE != 0 { drainSendBuffer() }
    if kinds & EV_READ != 0, isReading, descriptor >= 0 { receive() }
  }

  /// Registers for exactly the events that the socket now waits for.
  private func updateInterest() {
    guard descriptor >= 0 else { return }
    if let event = event.take() { event_free(event) }
    let belongsInIdleSet = isReading && expectsNoMoreInput
    if belongsInIdleSet, !isInIdleSet {
      isInIdleSet = worker.idleSockets.add(self, at: descriptor)
    } else if !belongsInIdleSet, isInIdleSet {
      worker.idleSockets.remove(descriptor)
      isInIdleSet = false
    }
    let kinds = (isReading && !isInIdleSet ? EV_READ : 0) | (sendBuffer != nil ? EV_WRITE : 0)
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

  /// Reads only once, so that a fast client cannot keep the loop from the others.
  private func receive() {
    guard let handler else { return }
    let count = worker.readBatch.read(from: descriptor, for: handler)
    if count == 0 { handler.transportDidReceiveEnd() }
    if count < 0, !Self.isTransient(errno) { fail() }
  }

  private func fail() {
    let handler = handler
    close()
    handler?.transportDidFail()
  }

  private static func isTransient(_ code: Int32) -> Bool { code == EAGAIN || code == EINTR }
}
