/// How a stream ended.
package enum Completion: Hashable, Sendable {
  case finished
  case failure(StreamError)
}
