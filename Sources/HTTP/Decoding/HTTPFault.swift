/// Why a request could not be read.
package enum HTTPFault: Error, Hashable {
  case malformed(String)
  case headTooLarge(limit: Int)
  case bodyTooLarge(limit: Int)
  case headTimeout
  case bodyTimeout
}
