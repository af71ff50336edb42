import Broker
import JSON
import Streams

extension ControlEvent {
  /// Without the messages that can quote a value, which the subscriber may have no right to see.
  var redacted: Self {
    switch self {
    case .warning(let error, let suppressed): .warning(error.redacted, suppressed: suppressed)
    case .end(.failure(let error)): .end(.failure(error.redacted))
    case .completion(.failure(let error)): .completion(.failure(error.redacted))
    default: self
    }
  }
}

extension StreamError {
  private static let quotingCodes = ["expression", "decode", "forbidden_host", "network"]

  fileprivate var redacted: Self { Self(normalizing: Self.redacting(json)) }

  /// One error can hold another, as an assertion's or a breakpoint's `detail` does.
  private static func redacting(_ json: JSON) -> JSON {
    if let elements = json.array { return .array(elements.map(redacting)) }
    guard let members = json.object else { return json }
    let mayQuote = json["code"]?.string.map(quotingCodes.contains) ?? false
    let kept = members.filter { !mayQuote || $0.key == "code" || $0.key == "pointer" }
    return .object(JSON.Object(kept.map { ($0.key, redacting($0.value)) }))
  }
}
