import Broker
import HTTP
import Log
import Subjects

extension API {
  func readiness(_ request: Request) throws {
    if let failure = port.subjects.failure {
      throw Problem(
        .unavailable, "Storage failed: \(failure.message). Weir is ready again once it works.")
    }
    request.respond(.healthy)
  }
}

extension Response {
  static var healthy: Self { Self(json: Array(#"{"status":"ok"}"#.utf8)) }
}
