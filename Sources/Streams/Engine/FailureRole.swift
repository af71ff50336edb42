package import Signals

/// What the consumer of an input does when that fails. It matters only in a durable run, where a
/// failure that nothing would handle must not travel, since it would end every stage on its way.
package enum FailureRole {
  case passesOn
  /// A `catch`, a `replaceError`, or a `retry` with attempts left.
  case handles
  /// A `retry` with a test. It gives up on an error that does not pass.
  case handlesIf((StreamError) -> Bool)
  /// A `retry` that is used up.
  case retriesExhausted
  /// The input is the publisher that was made for this value.
  indirect case innerPublisher(Item)
}

/// What becomes of a failure in a durable run.
enum FailureDisposition {
  /// It costs the value that caused it, and nothing else.
  case skipsValue
  /// It goes downstream as in Combine, as far as a handler or the end of a value's publisher.
  case propagates
  case stallsRun
}

extension Context {
  /// - Parameter isOfValue: Whether the stage failed on a value that it was given.
  func disposition(of error: StreamError, causedByValue: Bool) -> FailureDisposition {
    var disposition = causedByValue ? FailureDisposition.skipsValue : .stallsRun
    var mapped = error
    for context in pathToSubscriber {
      if context !== self { mapped = context.mapFailure?(mapped) ?? mapped }
      switch context.role {
      case .passesOn: break
      case .handles: return .propagates
      case .handlesIf(let accepts) where accepts(mapped): return .propagates
      case .handlesIf, .retriesExhausted: disposition = .stallsRun
      case .innerPublisher where error.code != "limit": disposition = .propagates
      case .innerPublisher: break
      }
    }
    return disposition
  }

  /// Whether a `catch`, a `replaceError` or a `retry` stands anywhere downstream.
  var hasHandlerDownstream: Bool {
    pathToSubscriber.contains { context in
      switch context.role {
      case .handles, .handlesIf, .retriesExhausted: true
      case .passesOn, .innerPublisher: false
      }
    }
  }

  /// Stops the run where it is, with the error as its subscriber would have got it.
  func stall(on error: StreamError) {
    guard run.stall == nil else { return }
    run.stall = pathToSubscriber.dropFirst().reduce(error) { $1.mapFailure?($0) ?? $0 }
  }

  /// For a source that is about to bring in a value, and is to be pending if this is true. A durable
  /// run that holds too much first hands on what it can, and stalls only if that is not enough.
  package func mustWaitForMemory() -> Bool {
    guard run.isDurable, run.memoryShortage != nil else { return false }
    run.sourcesWaitingForMemory.append(self)
    return true
  }
}
