import Bodies
import Broker
import Core
import HTTP
import JSON

/// Lists open subscriptions, and acts on one of them from outside its own connection.
///
/// A subscription's id cannot be guessed, so knowing it is all the permission that a client needs.
final class SubscriptionController {
  private static let maxDemandLength = 1 << 10

  private let port: BrokerPort
  private let limits: Limits
  private let replies: ReplySender

  init(port: BrokerPort, replies: ReplySender) {
    self.port = port
    self.replies = replies
    limits = port.broker.limits
  }

  func list(_ request: Request) throws {
    var listing = try Listing<SubscriptionID>(request.query)
    let subscriptions = port.subscriptions
    let user = try request.query.value("sub", as: #"a token's "sub""#, UserID.init)
    let count = user.map(subscriptions.count(of:)) ?? subscriptions.count
    var source = ListSource(count: count) { after, limit in
      subscriptions.streams(of: user, after: after, limit: limit).map { ($0.id, $0.name) }
    }
    if let id = listing.search.flatMap(SubscriptionID.init), listing.pattern == nil {
      let isListed =
        subscriptions.contains(id) && (user == nil || subscriptions.user(of: id) == user)
      source = ListSource(only: isListed ? (id, nil) : nil)
      listing = listing.withoutSearch
    }
    let json: (Subscription.Detail) -> JSON? = listing.isDetailed ? \.json : \.briefJSON
    listing.findPage(in: source, for: request, on: port.loop) { [replies] page in
      subscriptions.details(of: page.keys) { details in
        replies.send(page.reply(of: details, memory: replies.memory, json: json), to: request)
      }
    }
  }

  func addDemand(_ request: Request) throws {
    let id = try subscriptionID(in: request)
    request.exchange.readBody(limit: Self.maxDemandLength) { [self] body in
      request.attempt {
        let demand = try demand(in: body, of: request)
        port.subscriptions.carryOut(.request(demand), for: id) {
          Self.respond(to: request, with: $0)
        }
      }
    }
  }

  func describe(_ request: Request) throws {
    port.subscriptions.carryOut(.describe, for: try subscriptionID(in: request)) {
      Self.respond(to: request, with: $0)
    }
  }

  func cancel(_ request: Request) throws {
    port.subscriptions.carryOut(.cancel, for: try subscriptionID(in: request)) { status in
      guard status != nil else { return request.refuse(.unknownSubscription) }
      request.respond(Response(.noContent))
    }
  }

  private func subscriptionID(in request: Request) throws -> SubscriptionID {
    guard let id = SubscriptionID(request.nameText) else { throw Problem.unknownSubscription }
    return id
  }

  private func demand(in body: ArraySlice<UInt8>, of request: Request) throws -> Demand {
    // A shell takes the quotes off `curl -d "unlimited"`.
    if body == "unlimited" { return .unlimited }
    do throws(BodyError) {
      let document = try BodyReader.document(
        in: body, encoding: request.bodyEncoding(), limit: Self.maxDemandLength, limits: limits)
      if let demand = Demand(json: JSON(minified: document)) { return demand }
    } catch {
      guard error.kind == .invalidJSON || body.isEmpty else { throw error }
    }
    throw Problem(.badRequest, "The body must be a whole number, 0 or more, or \"unlimited\".")
  }

  private static func respond(to request: Request, with status: Subscription.Status?) {
    if let status { request.respond(status.json) } else { request.refuse(.unknownSubscription) }
  }
}

extension Problem {
  fileprivate static var unknownSubscription: Self {
    Problem(
      .notFound,
      "There is no such subscription. It ends with its connection, and a reconnect has a new id.")
  }
}
