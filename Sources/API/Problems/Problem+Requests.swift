import Core
import HTTP

/// What is wrong with a request before it reaches a subject or a pipeline.
extension Problem {
  init(_ fault: HTTPError, limits: Limits) {
    switch fault {
    case .malformed(let reason):
      self.init(.badRequest, "The request is not valid HTTP: \(reason).")
    case .headTooLarge(let limit):
      self.init(
        .headersTooLarge,
        "The request line and headers are over \(limit.byteSizeDescription). Send less, or raise --max-headers."
      )
    case .bodyTooLarge(let limit):
      let advice =
        limit == limits.body ? " Send it in parts or to /stream, or raise --max-body." : ""
      self.init(
        .tooLarge,
        "The body is over the limit of \(limit.byteSizeDescription) for this request.\(advice)")
    case .shuttingDown:
      self = .shuttingDown
    case .headTimeout:
      self.init(
        .timeout,
        "The headers did not arrive within \(limits.headTimeout). End them with an empty line.")
    case .bodyTimeout:
      self.init(
        .timeout,
        "The body stalled for \(limits.bodyTimeout). Check Content-Length, or send slow input to /stream."
      )
    }
  }

  static func noRoute(for path: ArraySlice<UInt8>) -> Self {
    Self(
      .notFound,
      "Nothing is served at \(String(utf8: path).quoted). Publish to /subjects/NAME, and subscribe at "
        + "/subjects/NAME/events or /pipelines/NAME/events. The parts of a name are joined by dots."
    )
  }

  static func methodNotAllowed(allowing methods: String) -> Self {
    Self(.methodNotAllowed, "Use one of \(methods) here.", headers: ["Allow": methods])
  }

  static func invalidName(_ text: String) -> Self {
    let advice =
      NamePattern(text) == nil
      ? "A name is \(Name.syntax)." : "Subscribe to a pattern with /events?subject=PATTERN."
    return Self(.invalidName, "\(text.quoted) is not a name. \(advice)")
  }

  static func invalidPattern(_ text: String) -> Self {
    Self(.invalidName, "\(text.quoted) is not a name or a pattern. Use \(NamePattern.syntax).")
  }

  static func invalidParameter(_ key: String, _ text: String, expected: String) -> Self {
    Self(.invalidParameter, "\(key) cannot be \(text.quoted). It must be \(expected).")
  }

  static var preconditionFailed: Self {
    Self(
      .preconditionFailed,
      "The definition is not as If-Match or If-None-Match requires, so nothing was changed. GET it for its ETag."
    )
  }

  static var tooManyConnections: Self {
    Self(.limit, "There are too many connections. Try again later, or raise --max-connections.")
  }

  static var shuttingDown: Self { Self(.unavailable, "Weir is shutting down. Try again shortly.") }
}
