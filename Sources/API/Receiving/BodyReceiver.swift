import Access
import Bodies
import Broker
import Core
import HTTP
import Users

/// A request's whole body, as it was sent.
struct Body {
  let bytes: ArraySlice<UInt8>
  /// The memory that it holds, unless it is small. That is given back when the lease is dropped.
  var lease: MemoryLease?
}

/// Reads whole bodies within the memory that there is for them. It belongs to one loop.
final class BodyReceiver {
  private let memory: RequestMemory
  private let limits: Limits
  private let port: BrokerPort

  init(memory: RequestMemory, on port: BrokerPort) {
    self.memory = memory
    self.port = port
    limits = port.broker.limits
  }

  /// Calls `completion` with the body. If it is over the limit, stalls, or is too slow while memory is
  /// short, or if its user is revoked meanwhile, the request is refused instead.
  func read(_ request: Request, limit: Int, then completion: @escaping (Body) -> Void) {
    let length = request.exchange.bodyLength
    if let length, length <= RequestMemory.maxFreeBody || length > limit {
      let revocation = request.grant.onRevocation(on: port) { request.refuse(.revokedToken) }
      return request.exchange.readBody(limit: limit) { bytes in
        withExtendedLifetime(revocation) {}
        completion(Body(bytes: bytes))
      }
    }
    let mostBytes = request.contentEncoding == nil ? length ?? limit : limit
    BodyCollector(
      for: request, limit: limit, pool: memory.pool(forBodyOf: mostBytes), on: port,
      then: completion
    ).start()
  }

  /// Reads the body as one JSON value, whatever its type, and gives it to `handler` minified.
  func readDocument(
    _ request: Request, limit: Int, then handler: @escaping ([UInt8]) throws -> Void
  ) {
    read(request, limit: limit) { [limits] body in
      request.attempt {
        try handler(
          BodyReader.document(
            in: body.bytes, encoding: request.bodyEncoding(), limit: limit, limits: limits))
      }
      body.lease?.release()
    }
  }

  /// A lease for what is made of a body that needed none itself, and has this size once decompressed.
  func makeLease(forBodyOf size: Int) -> MemoryLease {
    MemoryLease(from: memory.pool(forBodyOf: size), on: port.loop)
  }
}
