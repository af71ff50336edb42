/// How a stream ended.
package enum Completion: Hashable, Sendable {
  case finished
  case failure(StreamError)
}

extension Completion: Transferable {
  package static var blank: Self { .finished }

  package mutating func transfer(_ archive: Archive) {
    var failure: StreamError? = if case .failure(let error) = self { error } else { nil }
    archive.transfer(&failure)
    self = failure.map(Self.failure) ?? .finished
  }
}
