package import Core
package import JSON
package import Signals
package import Streams

/// An event with its time, as a simulation, a trace and a test file write it.
package struct TimelineEvent: Sendable {
  /// What happened.
  package enum Content {
    /// Minified JSON.
    case value([UInt8])
    case signal(Signal)

    package init?(_ event: RunEvent) {
      switch event {
      case .value(let item): self = .value(item.encoded)
      case .signal(let signal): self = .signal(signal)
      case .skipped(let error, _), .stalled(let error): self = .signal(.warning(error))
      case .pending, .yielded: return nil
      }
    }
  }

  package var time: Interval
  package let content: Content

  package init(at time: Interval, _ content: Content) {
    self.time = time
    self.content = content
  }

  package var json: JSON {
    let at = JSON(Double(time.nanoseconds / 1000) / 1000)
    return switch content {
    case .value(let bytes): ["at": at, "value": JSON(minified: bytes)]
    case .signal(.completion(.finished)): ["at": at, "finish": true]
    case .signal(.completion(.failure(let error))): ["at": at, "fail": error.json]
    case .signal(.gap(let missed, _)): ["at": at, "gap": missed.map { JSON($0) } ?? .null]
    case .signal(.reset(let reason)): ["at": at, "reset": .string(reason.rawValue)]
    case .signal(.warning(let error, _)): ["at": at, "warning": error.json]
    }
  }
}
