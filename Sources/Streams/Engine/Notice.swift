package import Core

/// What a stage tells the subscriber directly.
package enum Notice {
  case gap(missed: Int?, subject: Name?)
  case reset(reason: String)
  case warning(StreamError)
  /// In a durable run, a warning about a value that went no further.
  case skip(StreamError, value: Payload)

  var event: RunEvent {
    switch self {
    case .gap(let missed, let subject): .gap(missed: missed, subject: subject)
    case .reset(let reason): .reset(reason: reason)
    case .warning(let error): .warning(error)
    case .skip(let error, let value): .skipped(error, value: value)
    }
  }
}

extension Notice: Transferable {
  package static var blank: Self { .gap(missed: nil, subject: nil) }

  package mutating func transfer(_ archive: Archive) {
    var missed: Int?
    var subject: Name?
    var reason: String?
    var error: StreamError?
    var value: Payload?
    switch self {
    case .gap(let count, let name): (missed, subject) = (count, name)
    case .reset(let text): reason = text
    case .warning(let warning): error = warning
    case .skip(let warning, let skipped): (error, value) = (warning, skipped)
    }
    archive.transfer(&missed)
    archive.transfer(name: &subject)
    archive.transfer(&reason)
    archive.transfer(&error)
    if archive.version >= 2 { archive.transfer(&value) }
    if let error {
      self = value.map { .skip(error, value: $0) } ?? .warning(error)
    } else {
      self = reason.map(Self.reset) ?? .gap(missed: missed, subject: subject)
    }
  }
}
