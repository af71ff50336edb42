import Access
import Broker
import Core
import HTTP
import JSON
import Operators

/// Questions to which no is an answer, not an error. A page can ask them as its user types.
extension API {
  func describeAccess(_ request: Request) {
    do {
      request.respond(["admin": .bool(try gate.grant(for: request).isAdmin)])
    } catch {
      request.respond(["admin": false, "problem": error.json])
    }
  }

  func checkDefinition(_ request: Request) {
    request.readDocument(limit: limits.definition, limits: limits) { [self] document in
      do throws(DefinitionError) {
        _ = try port.compile(JSON(minified: document))
        request.respond(["valid": true])
      } catch {
        request.respond(["valid": false, "problem": error.problem.json])
      }
    }
  }
}
