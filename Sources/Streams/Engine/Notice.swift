import Core
import Signals

/// A signal that a stage sends straight to the subscriber, past the stages downstream of it.
struct Notice {
  var signal: Signal
  /// In a durable run, the skipped value that a warning is about.
  var skippedValue: Payload?

  var event: RunEvent {
    guard let skippedValue, case .warning(let error, _) = signal else { return .signal(signal) }
    return .skipped(error, value: skippedValue)
  }
}

extension Notice: Transferable {
  static var blank: Self { Self(signal: .gap(missed: nil, subject: nil)) }

  mutating func transfer(_ archive: Archive) {
    var missed: Int?
    var subject: Name?
    var reason: String?
    var error: StreamError?
    switch signal {
    case .gap(let count, let name):
      missed = count
      subject = name
    case .reset(let cause): reason = cause.rawValue
    case .warning(let warning, _): error = warning
    case .completion: assertionFailure("A stage completes by its poll, and not by a notice")
    }
    archive.transfer(&missed)
    archive.transfer(name: &subject)
    archive.transfer(&reason)
    archive.transfer(&error)
    if archive.version >= 2 { archive.transfer(&skippedValue) }
    if let error {
      signal = .warning(error)
    } else if let reason {
      signal = .reset(ResetReason(stored: reason))
    } else {
      signal = .gap(missed: missed, subject: subject)
    }
  }
}
