import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A response whose body is read as it arrives. Dropping it ends the request.
///
/// `URLSession` reads a socket however slow its consumer is, so the body is buffered without limit.
/// What bounds the buffer of a stream is its `DemandWindow`.
final class Response {
  let head: HTTPURLResponse
  /// The token that the request carried.
  let token: String?
  /// Ends the request. What has arrived by then can still be read. Any thread may call it.
  let close: @Sendable () -> Void

  private var parts: Transport.Parts.Iterator

  /// Makes a request, and returns once the head of its response has come.
  init(to request: Request, of weir: Weir, token: String?) async throws {
    let (stream, close) = weir.transport.start(try request.urlRequest(to: weir.url, token: token))
    var parts = stream.makeAsyncIterator()
    guard case .head(let head) = try await parts.next() else {
      try Task.checkCancellation()
      throw URLError(.badServerResponse)
    }
    self.head = head
    self.parts = parts
    self.token = token
    self.close = close
  }

  deinit { close() }

  /// The next piece of the body, or `nil` at its end.
  func nextPiece() async throws -> Data? {
    let part = try await parts.next()
    try Task.checkCancellation()
    guard case .body(let piece) = part else { return nil }
    return piece
  }

  func wholeBody() async throws -> Data {
    var body = Data()
    while let piece = try await nextPiece() { body += piece }
    return body
  }
}
