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

  init(port: BrokerPort, limits: Limits) {
    self.port = port
    self.limits = limits
  }

  /// With `detail=true`, each pipeline's statistics are included, for which every loop has to be asked.
  func list(_ request: Request) throws {
    let listing = try Listing<Name>(request.query)
    let page = listing.page(of: port.broker.pipelines.names.lazy.filter(listing.matches))
    let statuses = page.keys.compactMap(port.broker.pipelines.status(of:))
    guard listing.isDetailed else { return request.respond(page.json(statuses.map(\.json))) }
    port.statistics.stats(ofPipelines: statuses.map(\.name)) { flows in
      request.respond(page.json(zip(statuses, flows).map { $0.json(flow: $1) }))
    }
  }

  func define(_ request: Request) throws {
    let name = try request.name()
    request.readDocument(limit: limits.definition, limits: limits) { [self] document in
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
    port.runs.lag(ofPipeline: name) { [self] lag in
      request.attempt {
        guard let pipeline = port.broker.pipelines.status(of: name) else {
          throw BrokerError.unknownPipeline(name)
        }
        request.respond(
          pipeline.json.adding(lag.map { ["lag": JSON($0)] } ?? [:]), status: status,
          headers: Preconditions.headers(tagging: pipeline.definition.digest))
      }
    }
  }
}
