/// Why a request could not be read, or served.
package enum HTTPFault: Error, Hashable {
  case malformed(String)
  case headTooLarge(limit: Int)
  case bodyTooLarge(limit: Int)
  case headTimeout
  case bodyTimeout
  /// The server has to stop, and the request has not been answered.
  case shuttingDown
}
