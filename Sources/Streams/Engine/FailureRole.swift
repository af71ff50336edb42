package import Signals

/// What the consumer of an input does when that input fails.
///
/// Only a durable run looks at it. A failure ends every stage that it passes, and so destroys their
/// state. A durable run therefore lets one propagate only if something downstream will stop it.
package enum FailureRole {
  /// The consumer fails too.
  case passesOn
  /// The consumer is a `catch`, a `replaceError`, or a `retry` with attempts left.
  case handles
  /// The consumer is a `retry` that handles only the errors which pass its test.
  case handlesIf((StreamError) -> Bool)
  /// The consumer is a `retry` with no attempts left.
  case retriesExhausted
  /// The input is the publisher that `flatMap` or `switchToLatest` made for this value. If no
  /// handler stands downstream, its failure only skips the value.
  indirect case innerPublisher(Item)
}

/// What becomes of a failure in a durable run.
enum FailureDisposition {
  /// The value that caused it is skipped, and all state is kept.
  case skipsValue
  /// It goes downstream as in Combine, as far as a handler or the end of an inner publisher.
  case propagates
  /// The run stops with all its state, and tries again later.
  case stallsRun
}
