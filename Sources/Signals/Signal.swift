package import Core

/// What a stream tells its subscriber besides values.
///
/// The same type is used from the log to the wire: logs store it, readers and runs pass it on, and
/// the event encoders write it. A signal needs no demand. A gap waits for demand all the same, so
/// that it arrives just before the next value.
package enum Signal: Hashable, Sendable {
  /// Values were dropped. `missed` is `nil` if their number is unknown. `subject` is `nil` if they
  /// did not come from a subject that the subscriber could name.
  case gap(missed: Int?, subject: Name?)
  /// What follows does not continue what came before.
  case reset(ResetReason)
  /// Something went wrong and the stream goes on. `suppressed` counts the warnings before this one
  /// that were not sent.
  case warning(StreamError, suppressed: Int = 0)
  /// Nothing follows.
  case completion(Completion)

  package var isWarning: Bool { if case .warning = self { true } else { false } }
}

/// Why a stream does not continue what its subscriber has seen. The raw values go on the wire.
package enum ResetReason: String, Sendable {
  /// The id that the subscriber resumed from is not one of this server's.
  case unknownID = "unknown_id"
  /// The log or the run that the subscriber read has been replaced by another.
  case restarted
  /// The pipeline has another definition.
  case redefined

  /// Reads a stored reason.
  package init(stored text: String) { self = Self(rawValue: text) ?? .restarted }
}
