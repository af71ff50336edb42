import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Reads a stream's events, and opens it again from the last one whenever it breaks off.
///
/// One task uses it. Dropping it closes the connection.
final class StreamReader {
  private struct Subscription: Decodable {
    let id: String
  }

  private let route: StreamRoute
  private let window: DemandWindow
  private var backoff: Backoff
  private var response: Response?
  private var parser = ServerSentEventParser()
  private var lastID: String?
  /// Whether the last event was a value. It counts as taken when the loop comes back for more.
  private var isValueInUse = false

  init(_ route: StreamRoute, window: DemandWindow) {
    self.route = route
    self.window = window
    backoff = Backoff(onRetry: route.weir.onRetry)
  }

  deinit { window.disconnect() }

  /// Returns `nil` only for a stream that was resumed from its own completion.
  func next() async throws -> ServerSentEvent? {
    if isValueInUse { window.didTakeValue() }
    isValueInUse = false
    while true {
      try Task.checkCancellation()
      do {
        let response = try await currentResponse()
        if response.head.statusCode == 204 { return nil }
        let event = try await nextEvent(in: response)
        lastID = event.id ?? lastID
        isValueInUse = event.name == nil
        try await act(on: event, in: response)
        return event
      } catch {
        disconnect()
        try await backoff.wait(after: error)
      }
    }
  }

  private func currentResponse() async throws -> Response {
    if let response { return response }
    let request = try route.request(demand: window.initialDemand(), after: lastID)
    let opened = try await route.weir.open(request)
    let status = opened.head.statusCode
    let type = opened.head.value(forHTTPHeaderField: "Content-Type") ?? ""
    guard status == 204 || type.hasPrefix("text/event-stream") else {
      throw WeirError.refused(
        WeirError.Problem(status: status, code: "status", detail: "The answer is no event stream."))
    }
    response = opened
    return opened
  }

  private func nextEvent(in response: Response) async throws -> ServerSentEvent {
    while true {
      if let event = parser.next() { return event }
      guard let piece = try await response.nextPiece() else {
        throw URLError(.networkConnectionLost)
      }
      parser.append(piece)
    }
  }

  /// Handles the events that concern the connection.
  private func act(on event: ServerSentEvent, in response: Response) async throws {
    switch event.name {
    case "weir-subscription":
      backoff.reset()
      window.connect(to: try event.decode(Subscription.self).id, close: response.close)
    case "weir-expired":
      route.weir.credentials.discard(response.token)
      disconnect()
      // A source of tokens that gives the same one until its last instant must not cause a busy loop.
      try await Task.sleep(for: .milliseconds(50))
    default: break
    }
  }

  private func disconnect() {
    window.disconnect()
    response = nil
    parser = ServerSentEventParser()
  }
}
