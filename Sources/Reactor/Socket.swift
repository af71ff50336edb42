import CLibevent
import Glibc
import HTTP

/// A client's socket. While it is idle it owns one event and no buffer.
///
/// libevent holds an unretained pointer to it. Its worker owns it until `close` frees the event.
final class Socket: Transport {
  var handler: (any TransportHandler)?
  var indexInWorker = 0

  var isReading = true {
    didSet { if isReading != oldValue { updateInterest() } }
  }

  private unowned let worker: Worker
  /// -1 once closed.
  private var descriptor: Int32
  private var event: OpaquePointer?
  private var hasFailed = false
  /// What the kernel had no room for, from `sent` on.
  private var unsent: [UInt8] = []
  private var sent = 0

  init(descriptor: Int32, worker: Worker) {
    self.descriptor = descriptor
    self.worker = worker
    updateInterest()
  }

  var isCongested: Bool { !unsent.isEmpty }

  func write(_ bytes: [UInt8]) {
    guard descriptor >= 0, !bytes.isEmpty else { return }
    guard unsent.isEmpty else {
      unsent.removeFirst(sent)
      sent = 0
      unsent += bytes
      return
    }
    // A failure is left for the event to report, since the caller may be in the middle of something.
    let count = send(bytes[...])
    guard count < bytes.count else { return }
    (unsent, sent) = (bytes, count)
    updateInterest()
  }

  func finishWriting() { shutdown(descriptor, Int32(SHUT_WR)) }

  func close() {
    guard descriptor >= 0 else { return }
    if let event = event.take() { event_free(event) }
    Glibc.close(descriptor)
    (descriptor, unsent, handler) = (-1, [], nil)
    worker.remove(self)
  }

  private func updateInterest() {
    guard descriptor >= 0 else { return }
    if let event = event.take() { event_free(event) }
    let kinds = (isReading ? EV_READ : 0) | (isCongested ? EV_WRITE : 0)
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

  private func handle(_ kinds: Int32) {
    if kinds & EV_WRITE != 0 { sendUnsent() }
    if kinds & EV_READ != 0, isReading, descriptor >= 0 { receive() }
  }

  private func sendUnsent() {
    let count = send(unsent[sent...])
    guard !hasFailed else { return fail() }
    guard count > 0 else { return }
    sent += count
    if sent == unsent.count {
      (unsent, sent) = ([], 0)
      updateInterest()
    }
    handler?.transportDidSend()
  }

  /// Returns how many bytes the kernel took.
  private func send(_ bytes: ArraySlice<UInt8>) -> Int {
    let count = bytes.withUnsafeBytes {
      Glibc.send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL))
    }
    if count < 0, !Self.isTransient(errno) { hasFailed = true }
    return max(0, count)
  }

  /// Reads once, so that a fast client cannot keep the loop from the others.
  private func receive() {
    let bytes = worker.readBuffer.withUnsafeMutableBufferPointer { buffer in
      let count = recv(descriptor, buffer.baseAddress, buffer.count, 0)
      return count < 0 ? nil : Array(UnsafeBufferPointer(rebasing: buffer[..<count]))
    }
    guard let bytes else { return Self.isTransient(errno) ? () : fail() }
    if bytes.isEmpty {
      handler?.transportDidReceiveEnd()
    } else {
      handler?.transportDidReceive(bytes)
    }
  }

  private func fail() {
    let handler = handler
    close()
    handler?.transportDidFail()
  }

  private static func isTransient(_ code: Int32) -> Bool { code == EAGAIN || code == EINTR }
}
