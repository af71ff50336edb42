import Bodies
import Broker
import Core
import HTTP
import JSON

extension API {
  private static let maxDemandLength = 1 << 10

  private static var unknownSubscription: Problem {
    Problem(
      .notFound,
      "There is no such subscription. It ends with its connection, and a reconnect has a new id.")
  }

  func addDemand(_ request: Request) throws {
    let id = try subscriptionID(in: request)
    request.exchange.readBody(limit: Self.maxDemandLength) { [self] body in
      request.attempt {
        let demand = try demand(in: body, of: request)
        port.carryOut(.request(demand), for: id) { Self.respond(to: request, with: $0) }
      }
    }
  }

  func describeSubscription(_ request: Request) throws {
    port.carryOut(.describe, for: try subscriptionID(in: request)) {
      Self.respond(to: request, with: $0)
    }
  }

  func cancelSubscription(_ request: Request) throws {
    port.carryOut(.cancel, for: try subscriptionID(in: request)) { status in
      status == nil
        ? request.refuse(Self.unknownSubscription) : request.respond(Response(.noContent))
    }
  }

  private func subscriptionID(in request: Request) throws -> SubscriptionID {
    guard let id = SubscriptionID(request.nameText) else { throw Self.unknownSubscription }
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
    if let status { request.respond(status.json) } else { request.refuse(unknownSubscription) }
  }
}
