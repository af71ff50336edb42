import Core
import HTTP
import JSON

/// An error as RFC 9457 has it, with a stable code and a detail that says what to do.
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
      case .keyReused: .unprocessableContent
      case .full, .limit: .tooManyRequests
      case .headersTooLarge: .headersTooLarge
      case .unavailable: .serviceUnavailable
      }
    }
  }

  let code: Code
  let detail: String
  /// Such as `line` or `pointer`.
  var members: JSON.Object
  var headers: Headers

  init(_ code: Code, _ detail: String, members: JSON.Object = [:], headers: Headers = [:]) {
    self.code = code
    self.detail = detail
    self.members = members
    self.headers = headers
  }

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
