/// A whole response, or the head of one that is streamed.
///
/// It says nothing about framing. The protocol adds `Content-Length` and its like, along with `Date`.
package struct Response: Sendable {
  package var status: Status
  /// This and `cacheControl` are kept apart from `headers`, so that most responses allocate none.
  package var contentType: StaticString?
  package var cacheControl: StaticString = "no-store"
  package var headers: Headers
  package var body: [UInt8]

  package init(
    _ status: Status = .ok, contentType: StaticString? = nil, headers: Headers = Headers(),
    body: [UInt8] = []
  ) {
    self.status = status
    self.contentType = contentType
    self.headers = headers
    self.body = body
  }
}
