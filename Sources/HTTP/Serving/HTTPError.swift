/// Why the protocol itself refuses a request. The `Responder` turns it into a response.
package enum HTTPError: Error, Hashable {
  /// The request breaks the protocol's syntax, for the reason given.
  case malformed(String)
  case headTooLarge(limit: Int)
  case bodyTooLarge(limit: Int)
  case headTimeout
  case bodyTimeout
  /// The server is about to exit, and the request has not been answered.
  case shuttingDown
}
