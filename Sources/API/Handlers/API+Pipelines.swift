import Broker
import Core
import HTTP
import JSON
import Log
import Operators
import Subjects

extension API {
  func definePipeline(_ request: Request) throws {
    let name = try request.name()
    request.readDocument(limit: limits.definition, limits: limits) { [self] document in
      let condition = try condition(of: request, onPipeline: name)
      port.registrar.define(pipeline: name, as: JSON(minified: document), if: condition) {
        [self] result in
        request.attempt {
          let existed = try result.get()
          describe(pipeline: name, to: request, status: existed ? .ok : .created)
        }
      }
    }
  }

  func describePipeline(_ request: Request) throws {
    describe(pipeline: try request.name(), to: request)
  }

  func deletePipeline(_ request: Request) throws {
    let name = try request.name()
    port.registrar.deletePipeline(name, if: try condition(of: request, onPipeline: name)) {
      result in
      request.attempt {
        _ = try result.get()
        request.respond(Response(.noContent))
      }
    }
  }

  func connect(_ request: Request) throws { try setConnected(true, for: request) }
  func disconnect(_ request: Request) throws { try setConnected(false, for: request) }

  func restart(_ request: Request) throws {
    let name = try request.name()
    let start = try request.query.start()
    port.registrar.restart(pipeline: name, from: start ?? .start) { [self] result in
      request.attempt {
        _ = try result.get()
        describe(pipeline: name, to: request)
      }
    }
  }

  /// Subjects that were created by first use are left out, since nobody defined them.
  func listDefinitions(_ request: Request) {
    let subjects = port.subjects.definitions.map { ($0.name, JSON.object($0.settings.members)) }
    let pipelines = port.pipelineDefinitions.map { ($0.key.description, $0.value) }
    func sorted(_ members: [(String, JSON)]) -> JSON {
      .object(JSON.Object(members.sorted { $0.0 < $1.0 }))
    }
    request.respond(["subjects": sorted(subjects), "pipelines": sorted(pipelines)])
  }

  /// A simulation can take a second or two, so it runs in the background.
  func simulate(_ request: Request) throws {
    let isIsolated = try request.query.flag("isolated")
    request.readDocument(limit: limits.body, limits: limits) { [self] document in
      let library = Definitions(
        pipelines: isIsolated ? [:] : port.pipelineDefinitions, dormant: port.broker.transient)
      let reply = LoopBound(request, on: port.loop)
      background.simulations.post { [limits] in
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

  private func setConnected(_ isConnected: Bool, for request: Request) throws {
    let name = try request.name()
    port.registrar.setConnected(isConnected, pipeline: name) { [self] result in
      request.attempt {
        _ = try result.get()
        describe(pipeline: name, to: request)
      }
    }
  }

  private func condition(of request: Request, onPipeline name: Name) throws -> DefinitionCondition?
  {
    try request.condition(given: port.status(ofPipeline: name)?.definition.digest)
  }

  private func describe(pipeline name: Name, to request: Request, status: Status = .ok) {
    port.lag(ofPipeline: name) { [self] lag in
      request.attempt {
        guard let pipeline = port.status(ofPipeline: name) else {
          throw BrokerError.unknownPipeline(name)
        }
        request.respond(
          pipeline.json.adding(lag.map { ["lag": JSON($0)] } ?? [:]), status: status,
          headers: Headers(taggingDefinition: pipeline.definition.digest))
      }
    }
  }
}
