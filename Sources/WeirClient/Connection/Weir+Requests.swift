import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A whole, successful response.
struct Reply: Sendable {
  let head: HTTPURLResponse
  let body: Data
}

/// A refusal that is worth a retry, such as a 429 or a 503.
struct TemporaryRefusal: Error {
  let problem: WeirError.Problem
  let retryAfter: Duration?
}

extension Weir {
  /// Makes a request until it is answered, or until the server has been away for `timeout`.
  func send(_ request: Request, within timeout: Duration? = nil) async throws -> Reply {
    var backoff = Backoff(timeout: timeout, onRetry: onRetry)
    while true {
      do {
        return try await sendOnce(request)
      } catch {
        try await backoff.wait(after: error)
      }
    }
  }

  func sendOnce(_ request: Request) async throws -> Reply {
    let response = try await open(request)
    return Reply(head: response.head, body: try await response.wholeBody())
  }

  /// Makes a request, again with a new token if the old one is refused, and throws unless it succeeds.
  func open(_ request: Request) async throws -> Response {
    while true {
      try Task.checkCancellation()
      let token = try await credentials.token()
      let response = try await Response(to: request, of: self, token: token.text)
      let status = response.head.statusCode
      if (200..<300).contains(status) { return response }
      let refusal = try await refusal(in: response)
      if status == 401 { credentials.discard(token.text) }
      guard status == 401, token.mayBeStale else { throw refusal }
    }
  }

  private func refusal(in response: Response) async throws -> any Error {
    let status = response.head.statusCode
    let body = try await response.wholeBody()
    let problem =
      (try? JSONDecoder().decode(WeirError.Problem.self, from: body))
      ?? WeirError.Problem(status: status, code: "status", detail: "The answer is not Weir's.")
    guard status >= 500 || status == 408 || status == 429 else { return WeirError.refused(problem) }
    let seconds = response.head.value(forHTTPHeaderField: "Retry-After").flatMap { UInt16($0) }
    return TemporaryRefusal(problem: problem, retryAfter: seconds.map { .seconds($0) })
  }
}
