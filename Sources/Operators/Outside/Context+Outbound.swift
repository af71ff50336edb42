import Streams

extension Context {
  /// High enough that one turn opens only a few dozen connections.
  private static let stepsPerCall = 512

  /// Starts an HTTP request, and charges the meter for it.
  func call(
    _ request: OutboundRequest, handler: @escaping (OutboundEvent) -> Void
  ) -> any OutboundCall {
    meter.spend(steps: Self.stepsPerCall)
    return environment.outbound.send(request, handler: handler)
  }
}

extension OutboundRequest {
  /// Low enough that the default memory of a run covers as many calls as `flatMap` starts by
  /// default.
  private static let baseFootprint = 4096

  var footprint: Int {
    headers.reduce(Self.baseFootprint + url.utf8.count + (body?.count ?? 0)) {
      $0 + $1.name.utf8.count + $1.value.utf8.count
    }
  }
}
