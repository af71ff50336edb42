import Broker
import Core
import HTTP
import JSON
import Log
import Subjects

/// Lists, defines, describes and deletes stored pipelines, and controls their shared runs.
final class PipelineController {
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

  /// With `detail=true`, each pipeline's statistics are included, for which every loop has to be asked.
  func list(_ request: Request) throws {
    let listing = try Listing<Name>(request.query)
    let pipelines = port.broker.pipelines
    let source = ListSource(
      matching: listing.pattern, count: pipelines.count,
      contains: { pipelines.definition(of: $0) != nil }, names: pipelines.names)
    listing.findPage(in: source, for: request, on: port.loop) { [self] page in
      guard listing.isDetailed else {
        let reply = page.reply(of: page.keys, memory: replies.memory) {
          pipelines.status(of: $0)?.json
        }
        return replies.send(reply, to: request)
      }
      port.statistics.stats(ofPipelines: page.keys) { [self] flows in
        let reply = page.reply(of: Array(zip(page.keys, flows)), memory: replies.memory) {
          pipelines.status(of: $0.0)?.json(flow: $0.1)
        }
        replies.send(reply, to: request)
      }
    }
  }

  func define(_ request: Request) throws {
    let name = try request.name()
    bodies.readDocument(request, limit: limits.definition) { [self] document in
      let condition = try condition(of: request, onPipeline: name)
      port.registrar.define(pipeline: name, as: JSON(minified: document), if: condition) {
        [self] result in
        request.attempt {
          let existed = try result.get()
          respond(describing: name, to: request, status: existed ? .ok : .created)
        }
      }
    }
  }

  func describe(_ request: Request) throws {
    respond(describing: try request.name(), to: request)
  }

  func delete(_ request: Request) throws {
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
        respond(describing: name, to: request)
      }
    }
  }

  private func setConnected(_ isConnected: Bool, for request: Request) throws {
    let name = try request.name()
    port.registrar.setConnected(isConnected, pipeline: name) { [self] result in
      request.attempt {
        _ = try result.get()
        respond(describing: name, to: request)
      }
    }
  }

  private func condition(of request: Request, onPipeline name: Name) throws -> DefinitionCondition?
  {
    try Preconditions(of: request.head).check(
      against: port.broker.pipelines.status(of: name)?.definition.digest)
  }

  private func respond(describing name: Name, to request: Request, status: Status = .ok) {
    port.runs.status(ofPipeline: name) { [self] run in
      request.attempt {
        guard let pipeline = port.broker.pipelines.status(of: name) else {
          throw BrokerError.unknownPipeline(name)
        }
        let headers = Preconditions.headers(tagging: pipeline.definition.digest)
        replies.send(to: request, status: status, headers: headers) {
          pipeline.json.adding(run?.members ?? [:])
        }
      }
    }
  }
}
