import Core
import JSON

/// The server's answer that it will not do what was asked.
struct Refusal: Error, CustomStringConvertible {
  let status: Int
  /// It is `nil` if something other than Weir has answered.
  let code: String?
  /// Where in a definition the fault is, if the problem says.
  let pointer: String?
  let description: String

  init(_ reply: Reply) {
    let problem = reply.json
    status = reply.status
    code = problem?["code"]?.string
    pointer = problem?["pointer"]?.string
    if let code, let detail = problem?["detail"]?.string {
      description = "\(detail) (\(status) \(code))"
    } else {
      description = "The answer has the status \(status), and is not Weir's. Check --url."
    }
  }
}

/// A failure after which another attempt may succeed.
struct Interruption: Error, CustomStringConvertible {
  let description: String
  /// What `Retry-After` asks for.
  var retryAfter = Interval.zero
  /// Whether it is a 429, which says that the server is there and has changed nothing.
  var isBackPressure = false
}

/// The user has asked the command to stop while it was waiting.
struct Stopped: Error {}
