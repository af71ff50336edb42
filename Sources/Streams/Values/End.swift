package import Signals

/// A completion, and the event that it came with.
package struct End: Sendable {
  /// `nil` for a finish.
  package private(set) var failure: StreamError?
  package private(set) var age: Age

  /// The sequence of the publish whose value caused the failure, or 0.
  package internal(set) var culprit: UInt64

  package init(failure: StreamError? = nil, at age: Age, culprit: UInt64 = 0) {
    self.culprit = culprit
    self.failure = failure
    self.age = age
  }

  /// `nil` for a yield.
  package init?(_ halt: Halt) {
    guard case .failed(let error, let age, let culprit) = halt else { return nil }
    self.init(failure: error, at: age, culprit: culprit)
  }

  var completion: Completion { failure.map(Completion.failure) ?? .finished }

  /// Ends a poll in this way.
  package func poll() throws(Halt) -> Poll {
    if let failure { throw .failed(failure, age, culprit: culprit) }
    return .finished(age)
  }
}

extension End: Transferable {
  package static var blank: Self { Self(at: .blank) }

  package mutating func transfer(_ archive: Archive) {
    archive.transfer(&failure)
    archive.transfer(&age)
    if archive.version >= 2 { archive.transfer(&culprit) }
  }
}
