package import Signals

/// How a stage ended, and with which event.
package struct End: Sendable {
  /// `nil` for a finish.
  package private(set) var failure: StreamError?
  package private(set) var order: EventOrder

  /// The sequence of the publish whose value caused the failure, or 0.
  package internal(set) var causeSequence: UInt64

  package init(failure: StreamError? = nil, at order: EventOrder, causeSequence: UInt64 = 0) {
    self.causeSequence = causeSequence
    self.failure = failure
    self.order = order
  }

  /// Returns `nil` for a yield, which is not an ending.
  package init?(_ halt: Halt) {
    guard case .failed(let error, let order, let causeSequence) = halt else { return nil }
    self.init(failure: error, at: order, causeSequence: causeSequence)
  }

  var completion: Completion { failure.map(Completion.failure) ?? .finished }

  /// Returns the finish or throws the failure, as the result of a poll.
  package func poll() throws(Halt) -> Poll {
    if let failure { throw .failed(failure, order, causeSequence: causeSequence) }
    return .finished(order)
  }
}

extension End: Transferable {
  package static var blank: Self { Self(at: .blank) }

  package mutating func transfer(_ archive: Archive) {
    archive.transfer(&failure)
    archive.transfer(&order)
    if archive.version >= 2 { archive.transfer(&causeSequence) }
  }
}
