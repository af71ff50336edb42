import Core
import HTTP

/// Gathers a whole body that may be large, reserving memory for it as it arrives.
///
/// Only what has arrived is reserved, so a client that announces a body and does not send it holds
/// nothing. While memory is short, the body stays unread and its timeout does not run. The collector
/// is kept alive by the closures that it gives to the exchange.
final class BodyCollector {
  private let request: Request
  private let limit: Int
  private let limits: Limits
  private let pool: MemoryPool
  private let loop: Loop
  private let completion: (Body) -> Void
  private var bytes: [UInt8] = []
  /// `nil` while the body is small enough to need none.
  private var lease: MemoryLease?
  private var timeout: Timer?

  init(
    for request: Request, limit: Int, limits: Limits, pool: MemoryPool, on loop: Loop,
    then completion: @escaping (Body) -> Void
  ) {
    self.request = request
    self.limit = limit
    self.limits = limits
    self.pool = pool
    self.loop = loop
    self.completion = completion
  }

  func start() {
    timeout = Timer(on: loop) { [self] in refuse(Problem(.bodyTimeout, limits: limits)) }
    timeout?.set(after: limits.bodyTimeout)
    request.exchange.readsAhead = false
    request.exchange.onInterruption = { [self] in if $0 == .abandoned { discard() } }
    request.exchange.streamBody(to: receive)
  }

  private func receive(_ piece: ArraySlice<UInt8>, isLast: Bool) {
    let size = bytes.count + piece.count
    guard size <= limit else { return refuse(Problem(.bodyTooLarge(limit: limit), limits: limits)) }
    lease?.didProgress(by: piece.count)
    guard size > RequestMemory.maxFreeBody, size > bytes.capacity || lease == nil else {
      return append(piece, isLast: isLast)
    }
    let capacity = isLast ? size : min(size + size / 2, request.exchange.bodyLength ?? limit)
    let lease = lease ?? makeLease()
    timeout?.cancel()
    request.exchange.isBodyPaused = true
    lease.reserve(capacity) { [self] in
      lease.hold(capacity)
      bytes.reserveCapacity(capacity)
      append(piece, isLast: isLast)
      if !isLast { request.exchange.isBodyPaused = false }
    }
  }

  private func makeLease() -> MemoryLease {
    let lease = MemoryLease(from: pool, on: loop)
    lease.onStall = { [self] in
      refuse(request.exchange.isShuttingDown ? .shuttingDown : .tooSlowForMemory)
    }
    self.lease = lease
    return lease
  }

  private func append(_ piece: ArraySlice<UInt8>, isLast: Bool) {
    bytes += piece
    guard isLast else {
      timeout?.set(after: limits.bodyTimeout)
      return
    }
    lease?.onStall = nil
    let body = Body(bytes: bytes[...], lease: lease.take())
    discard()
    request.exchange.onInterruption = nil
    request.exchange.readsAhead = true
    request.exchange.runDeferred { completion(body) }
  }

  private func refuse(_ problem: Problem) {
    discard()
    request.respond(problem.response)
  }

  private func discard() {
    bytes = []
    timeout.take()?.cancel()
    lease.take()?.release()
  }
}
