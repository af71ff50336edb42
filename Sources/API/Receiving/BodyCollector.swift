import Access
import Broker
import Core
import HTTP
import Users

/// Gathers a whole body that may be large, reserving memory for it as it arrives.
///
/// Only what has arrived is reserved, so a client that announces a body and does not send it holds
/// nothing. While memory is short, the body stays unread and its timeout does not run. The collector
/// is kept alive by the closures that it gives to the exchange.
final class BodyCollector {
  private let request: Request
  private let limit: Int
  private let pool: MemoryPool
  private let port: BrokerPort
  private let completion: (Body) -> Void
  private var bytes: [UInt8] = []
  /// `nil` while the body is small enough to need none.
  private var lease: MemoryLease?
  private var timeout: Timer?
  private var revocation: RevocationWatchers.Watch?

  init(
    for request: Request, limit: Int, pool: MemoryPool, on port: BrokerPort,
    then completion: @escaping (Body) -> Void
  ) {
    self.request = request
    self.limit = limit
    self.pool = pool
    self.port = port
    self.completion = completion
  }

  private var limits: Limits { port.broker.limits }

  func start() {
    revocation = request.grant.onRevocation(on: port) { [self] in refuse(.revokedToken) }
    timeout = Timer(on: port.loop) { [self] in refuse(Problem(.bodyTimeout, limits: limits)) }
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
    let lease = MemoryLease(from: pool, on: port.loop)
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
    revocation = nil
    timeout.take()?.cancel()
    lease.take()?.release()
  }
}
