import Broker
import Core
import HTTP
import JSON
import Log
import Operators
import Simulation
import Subjects

/// Exports definitions, and checks and simulates them without storing anything.
final class DefinitionController {
  private let port: BrokerPort
  private let limits: Limits
  private let simulationLoop: Mailbox

  init(port: BrokerPort, limits: Limits, simulationLoop: Mailbox) {
    self.port = port
    self.limits = limits
    self.simulationLoop = simulationLoop
  }

  /// Subjects that were created by first use are left out, since nobody defined them.
  func export(_ request: Request) {
    let subjects = port.subjects.directory.definitions.map {
      ($0.name, JSON.object($0.settings.members))
    }
    let pipelines = port.broker.pipelines.definitions.map { ($0.key.description, $0.value) }
    func sorted(_ members: [(String, JSON)]) -> JSON {
      .object(JSON.Object(members.sorted { $0.0 < $1.0 }))
    }
    request.respond(["subjects": sorted(subjects), "pipelines": sorted(pipelines)])
  }

  /// A simulation can take a second or two, so it runs on a loop that serves no clients.
  func simulate(_ request: Request) throws {
    let isIsolated = try request.query.flag("isolated")
    request.readDocument(limit: limits.body, limits: limits) { [self] document in
      let library = Definitions(
        pipelines: isIsolated ? [:] : port.broker.pipelines.definitions,
        dormant: port.broker.subjects.options.transient)
      let reply = LoopBound(request, on: port.loop)
      simulationLoop.post { [limits] in
        let result = Result {
          let scenario = try Scenario(DefinitionNode(JSON(minified: document)), limits: limits)
          return try Simulator.run(scenario, limits: limits, library: library).json.encoded
        }
        reply.send { request in
          request.attempt { request.respond(Response(json: try result.get())) }
        }
      }
    }
  }

  /// An invalid definition is an ordinary answer here and not an error, so that an editor can ask as
  /// its user types.
  func check(_ request: Request) {
    request.readDocument(limit: limits.definition, limits: limits) { [self] document in
      do throws(DefinitionError) {
        _ = try port.broker.compiler.compile(JSON(minified: document))
        request.respond(["valid": true])
      } catch {
        request.respond(["valid": false, "problem": error.problem.json])
      }
    }
  }
}
