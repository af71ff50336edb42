import Broker
import Core
import HTTP
import JSON
import Operators

extension API {
  func definePipeline(_ request: Request) throws {
    let name = try request.name()
    readPipeline(from: request) { [self] pipeline in
      try port.define(pipeline, as: name) { [self] isNew in
        request.attempt {
          request.respond(try description(ofPipeline: name), status: isNew ? .created : .ok)
        }
      }
    }
  }

  func describePipeline(_ request: Request) throws {
    request.respond(try description(ofPipeline: request.name()))
  }

  func deletePipeline(_ request: Request) throws {
    let name = try request.name()
    try port.deletePipeline(name) { request.respond(Response(.noContent)) }
  }

  func listPipelines(_ request: Request) throws {
    let listing = try Listing<Name>(request.query)
    let (names, next) = listing.page(of: port.pipelineNames.lazy.filter(listing.matches))
    request.respond(JSON(items: names.compactMap(port.status(ofPipeline:)).map(\.json), next: next))
  }

  func readPipeline(from request: Request, then handler: @escaping (Pipeline) throws -> Void) {
    request.readDocument(limit: limits.definition, limits: limits) { [limits] document in
      try handler(Pipeline(JSON(minified: document), limits: limits))
    }
  }

  private func description(ofPipeline name: Name) throws -> JSON {
    guard let status = port.status(ofPipeline: name) else {
      throw BrokerError.unknownPipeline(name)
    }
    return status.json
  }
}
