import Core
import JSON
import Signals
import Streams

extension StreamError {
  static func expression(_ message: String, at place: Pointer) -> Self {
    Self(normalizing: [
      "code": "expression", "message": .string(message), "pointer": .string(place.description),
    ])
  }

  /// For a value that an operator would build, but that breaks a value's limits.
  static func tooLarge(_ what: String, for limits: Limits) -> Self {
    Self(code: "limit", message: limits.refusal(of: what))
  }
}

extension Limits {
  func refusal(of what: String) -> String {
    "\(what) is over the limits of a value: \(value.byteSizeDescription), nested \(jsonDepth) deep."
  }
}
