import Broker
import Core
import HTTP
import JSON
import Operators
import Subjects

/// Exports and loads whole sets of definitions, and checks one without storing it.
final class DefinitionController {
  /// A set is compiled in one go, so its size is bounded by that of this many largest definitions.
  private static let largestSet = 16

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

  /// Defines all that the body has, or nothing, and tells what that changes.
  func apply(_ request: Request) throws {
    let isDryRun = try request.query.flag("dryRun")
    let limit = min(limits.body, limits.definition * Self.largestSet)
    bodies.readDocument(request, limit: limit) { [self] document in
      let file = try Definitions(file: Definitions.root(ofMinified: document))
      let differences = try DefinitionDifference.all(between: file, and: port)
      func respond(unless error: BrokerError?) {
        request.attempt {
          if let error { throw Self.faultOfFile(error) }
          replies.send(to: request) { ["items": .array(differences.map(\.json))] }
        }
      }
      guard !isDryRun else { return port.registrar.check(file, then: respond) }
      port.registrar.load(file) { result in
        if case .failure(let error) = result {
          respond(unless: error)
        } else {
          respond(unless: nil)
        }
      }
    }
  }

  /// A file that does not fit the limits never will by itself, so it must not get a 429, which clients
  /// answer by trying again.
  private static func faultOfFile(_ error: BrokerError) -> BrokerError {
    switch error {
    case .subject(.tooManySubjects), .tooManyGroups:
      .invalidDefinition(DefinitionError(pointer: "", message: error.problem.detail))
    default: error
    }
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
