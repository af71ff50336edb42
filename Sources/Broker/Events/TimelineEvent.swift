package import Core
package import JSON
import Streams

/// An event with its time, as a simulation, a trace and a test file write it.
package struct TimelineEvent: Sendable {
  enum Content {
    /// Minified JSON.
    case value([UInt8])
    case completion(Completion)
    case gap(Int?)
    case reset(String)
    case warning(StreamError)

    init?(_ event: RunEvent) {
      switch event {
      case .value(let item): self = .value(item.encoded)
      case .completed(let completion): self = .completion(completion)
      case .gap(let missed, _): self = .gap(missed)
      case .reset(let reason): self = .reset(reason)
      case .warning(let error), .skipped(let error, _), .stalled(let error): self = .warning(error)
      case .pending, .yielded: return nil
      }
    }
  }

  package var time: Interval
  let content: Content

  init(at time: Interval, _ content: Content) {
    self.time = time
    self.content = content
  }

  package var json: JSON {
    let at = JSON(Double(time.nanoseconds / 1000) / 1000)
    return switch content {
    case .value(let bytes): ["at": at, "value": JSON(minified: bytes)]
    case .completion(.finished): ["at": at, "finish": true]
    case .completion(.failure(let error)): ["at": at, "fail": error.json]
    case .gap(let missed): ["at": at, "gap": missed.map { JSON($0) } ?? .null]
    case .reset(let reason): ["at": at, "reset": .string(reason)]
    case .warning(let error): ["at": at, "warning": error.json]
    }
  }
}
