package import Core

/// What a stage tells the subscriber directly.
package enum Notice {
  case gap(missed: Int?, subject: Name?)
  case reset(reason: String)
  case warning(StreamError)

  var event: RunEvent {
    switch self {
    case .gap(let missed, let subject): .gap(missed: missed, subject: subject)
    case .reset(let reason): .reset(reason: reason)
    case .warning(let error): .warning(error)
    }
  }
}

extension Notice: Transferable {
  package static var blank: Self { .gap(missed: nil, subject: nil) }

  package mutating func transfer(_ archive: Archive) {
    var (missed, subject, reason, error): (Int?, Name?, String?, StreamError?)
    switch self {
    case .gap(let count, let name): (missed, subject, reason, error) = (count, name, nil, nil)
    case .reset(let text): (missed, subject, reason, error) = (nil, nil, text, nil)
    case .warning(let warning): (missed, subject, reason, error) = (nil, nil, nil, warning)
    }
    archive.transfer(&missed)
    archive.transfer(name: &subject)
    archive.transfer(&reason)
    archive.transfer(&error)
    self =
      error.map(Self.warning) ?? reason.map(Self.reset) ?? .gap(missed: missed, subject: subject)
  }
}
