import Bodies
import Core
import HTTP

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
  private let loop: Loop

  init(memory: RequestMemory, limits: Limits, on loop: Loop) {
    self.memory = memory
    self.limits = limits
    self.loop = loop
  }

  /// Calls `completion` with the body. If it is over the limit, stalls, or is too slow while memory is
  /// short, the request is refused instead.
  func read(_ request: Request, limit: Int, then completion: @escaping (Body) -> Void) {
    let length = request.exchange.bodyLength
    if let length, length <= RequestMemory.maxFreeBody || length > limit {
      return request.exchange.readBody(limit: limit) { completion(Body(bytes: $0)) }
    }
    let mostBytes = request.contentEncoding == nil ? length ?? limit : limit
    BodyCollector(
      for: request, limit: limit, limits: limits, pool: memory.pool(forBodyOf: mostBytes), on: loop,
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
    MemoryLease(from: memory.pool(forBodyOf: size), on: loop)
  }
}
