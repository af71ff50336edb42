import Core
import HTTP
import JSON

/// An error response in the form of RFC 9457, with a stable code and a detail that says what to do.
struct Problem: Error {
  enum Code: String {
    case badRequest = "bad_request"
    case invalidJSON = "invalid_json"
    case invalidName = "invalid_name"
    case invalidParameter = "invalid_parameter"
    case invalidDefinition = "invalid_definition"
    case unauthorized, forbidden
    case notFound = "not_found"
    case noValue = "no_value"
    case methodNotAllowed = "method_not_allowed"
    case timeout, completed
    case inUse = "in_use"
    case notConnectable = "not_connectable"
    case hasState = "has_state"
    case preconditionFailed = "precondition_failed"
    case tooLarge = "too_large"
    case unsupportedMediaType = "unsupported_media_type"
    case keyReused = "key_reused"
    case wrongType = "wrong_type"
    case full, limit
    case headersTooLarge = "headers_too_large"
    case unavailable

    var status: Status {
      switch self {
      case .badRequest, .invalidJSON, .invalidName, .invalidParameter, .invalidDefinition:
        .badRequest
      case .unauthorized: .unauthorized
      case .forbidden: .forbidden
      case .notFound, .noValue: .notFound
      case .methodNotAllowed: .methodNotAllowed
      case .timeout: .requestTimeout
      case .completed, .inUse, .notConnectable, .hasState: .conflict
      case .preconditionFailed: .preconditionFailed
      case .tooLarge: .contentTooLarge
      case .unsupportedMediaType: .unsupportedMediaType
      case .keyReused, .wrongType: .unprocessableContent
      case .full, .limit: .tooManyRequests
      case .headersTooLarge: .headersTooLarge
      case .unavailable: .serviceUnavailable
      }
    }
  }

  let code: Code
  let detail: String
  /// Further members of the JSON, such as `line` or `pointer`.
  var members: JSON.Object
  var headers: Headers

  init(_ code: Code, _ detail: String, members: JSON.Object = [:], headers: Headers = [:]) {
    self.code = code
    self.detail = detail
    self.members = members
    self.headers = headers
  }

  /// Whether the same request may succeed later.
  var isTemporary: Bool { code.status == .tooManyRequests || code.status == .serviceUnavailable }

  var json: JSON {
    let standard: JSON = [
      "status": JSON(code.status.rawValue), "title": "\(code.status.reason)",
      "code": .string(code.rawValue), "detail": .string(detail),
    ]
    return standard.adding(members)
  }

  var response: Response {
    var response = Response(code.status, json: json.encoded)
    response.contentType = "application/problem+json"
    response.headers = headers
    if isTemporary { response.headers.add("Retry-After", "1") }
    return response
  }
}

/// The problems that a request can have before it reaches a subject or a pipeline.
extension Problem {
  init(_ error: HTTPError, limits: Limits) {
    switch error {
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

  static var tooSlowForMemory: Self {
    Self(
      .limit,
      "Memory for bodies is short, and this one came too slowly while others waited. "
        + "Try again, send less at a time, or raise --max-memory.")
  }

  static var shortOfMemory: Self {
    Self(
      .limit,
      "Memory for bodies is short, and this one could not wait any longer while others needed it. "
        + "Try again, or raise --max-memory.")
  }

  static var shuttingDown: Self { Self(.unavailable, "Weir is shutting down. Try again shortly.") }

  static var expiredToken: Self { badToken("It has expired. Go on with a new one.") }

  static var revokedToken: Self { badToken("It has been revoked. Sign in again.") }

  static func badToken(_ reason: String) -> Self {
    Self(
      .unauthorized, "The token is not accepted. \(reason)",
      headers: ["WWW-Authenticate": #"Bearer error="invalid_token""#])
  }
}
