import Broker
import Core
import HTTP
import JSON
import Subjects

/// With `detail=true` each also tells how values flow, for which every loop has to be asked.
extension API {
  func listSubjects(_ request: Request) throws {
    let listing = try Listing<Name>(request.query)
    let page =
      if let name = listing.pattern?.name {
        listing.page(of: [name].filter { listing.matches($0) && port.subjects.has($0) })
      } else {
        listing.page(of: port.subjects.names.lazy.filter(listing.matches))
      }
    let statuses = page.keys.compactMap(port.subjects.status)
    guard listing.isDetailed else { return request.respond(page.json(statuses.map(\.json))) }
    port.lags(ofSubjects: Set(page.keys)) { lags in
      request.respond(page.json(statuses.map { $0.json(lag: lags[$0.name] ?? 0) }))
    }
  }

  func listPipelines(_ request: Request) throws {
    let listing = try Listing<Name>(request.query)
    let page = listing.page(of: port.pipelineNames.lazy.filter(listing.matches))
    let statuses = page.keys.compactMap(port.status(ofPipeline:))
    guard listing.isDetailed else { return request.respond(page.json(statuses.map(\.json))) }
    port.flows(ofPipelines: statuses.map(\.name)) { flows in
      request.respond(page.json(zip(statuses, flows).map { $0.json(flow: $1) }))
    }
  }

  func listSubscriptions(_ request: Request) throws {
    let listing = try Listing<SubscriptionID>(request.query)
    let page =
      if let id = listing.search.flatMap(SubscriptionID.init), listing.pattern == nil {
        listing.page(of: [id].filter(port.hasSubscription))
      } else {
        listing.page(of: port.subscriptionIDs(reading: listing.isFiltered ? listing.matches : nil))
      }
    port.details(of: page.keys) {
      request.respond(page.json($0.map(listing.isDetailed ? \.json : \.status.json)))
    }
  }
}
