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
