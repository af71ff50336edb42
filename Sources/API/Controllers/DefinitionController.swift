import Broker
import Core
import HTTP
import JSON
import Operators

/// Exports definitions, and checks them without storing anything.
final class DefinitionController {
  private let port: BrokerPort
  private let limits: Limits
  private let bodies: BodyReceiver
  private let replies: ReplySender

  init(port: BrokerPort, bodies: BodyReceiver, replies: ReplySender) {
    self.port = port
    self.bodies = bodies
    self.replies = replies
    limits = port.broker.limits
  }

  func export(_ request: Request) {
    replies.send(DefinitionExport(of: port).reply(memory: replies.memory), to: request)
  }

  /// An invalid definition is an ordinary answer here and not an error, so that an editor can ask as
  /// its user types.
  func check(_ request: Request) {
    bodies.readDocument(request, limit: limits.definition) { [self] document in
      do throws(DefinitionError) {
        _ = try port.broker.compiler.compile(JSON(minified: document))
        request.respond(["valid": true])
      } catch {
        request.respond(["valid": false, "problem": error.problem.json])
      }
    }
  }
}
