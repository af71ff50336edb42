import Broker
import JSON
import Signals
import Streams

extension Signal {
  /// This signal without the parts of an error that can quote a value or a remote's reply. A
  /// subscriber may have no right to see those.
  var redacted: Self {
    switch self {
    case .warning(let error, let suppressed): .warning(error.redacted, suppressed: suppressed)
    case .completion(let completion): .completion(completion.redacted)
    case .gap, .reset: self
    }
  }
}

extension Completion {
  var redacted: Self {
    if case .failure(let error) = self { .failure(error.redacted) } else { self }
  }
}

extension StreamError {
  /// The errors whose message can quote a value. They are recognised by their codes, because an error
  /// is plain JSON once it has been through a log.
  private static let quotingCodes = ["expression", "decode", "forbidden_host", "network"]
  /// The errors that name a subject. That name may have been computed from a value.
  private static let namingCodes = ["completed", "loop", "limit", "wrong_type"]

  fileprivate var redacted: Self { Self(normalizing: Self.redacting(json)) }

  /// One error can hold another, as an assertion's or a breakpoint's `detail` does.
  private static func redacting(_ json: JSON) -> JSON {
    if let elements = json.array { return .array(elements.map(redacting)) }
    guard let members = json.object else { return json }
    let hidden = hiddenMembers(of: json)
    let kept = members.filter { !hidden.contains($0.key) }
    return .object(JSON.Object(kept.map { ($0.key, redacting($0.value)) }))
  }

  private static func hiddenMembers(of error: JSON) -> [String] {
    // `mapError` may have changed the code, so a remote's reply is also recognised by its members.
    let isReply =
      error["code"] == "status" || (error["status"]?.int != nil && error["headers"]?.object != nil)
    return (isReply ? ["headers", "body"] : []) + [quotingMember(of: error)].compactMap(\.self)
  }

  private static func quotingMember(of error: JSON) -> String? {
    guard let code = error["code"]?.string else { return nil }
    // `mapError` may have changed the code, so an expression's error is also recognised by its pointer.
    let pointer = error["pointer"]?.string ?? ""
    let isFromDefinition = pointer.hasPrefix("/source") || pointer.hasPrefix("/operators/")
    if isFromDefinition || quotingCodes.contains(code) { return "message" }
    return namingCodes.contains(code) ? "subject" : nil
  }
}
