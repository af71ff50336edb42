/// A completion, and the event that it came with.
package struct End: Sendable {
  /// `nil` for a finish.
  package private(set) var failure: StreamError?
  package private(set) var age: Age

  package init(failure: StreamError? = nil, at age: Age) {
    self.failure = failure
    self.age = age
  }

  var completion: Completion { failure.map(Completion.failure) ?? .finished }

  /// Ends a poll in this way.
  package func poll() throws(Halt) -> Poll {
    if let failure { throw .failed(failure, age) }
    return .finished(age)
  }
}

extension End: Transferable {
  package static var blank: Self { Self(at: .blank) }

  package mutating func transfer(_ archive: Archive) {
    archive.transfer(&failure)
    archive.transfer(&age)
  }
}
