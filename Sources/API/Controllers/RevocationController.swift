import Broker
import Core
import HTTP
import JSON
import Users

/// Ends users' sessions, lifts that again, and lists whose have been ended.
final class RevocationController {
  private let port: BrokerPort
  private let replies: ReplySender

  init(port: BrokerPort, replies: ReplySender) {
    self.port = port
    self.replies = replies
  }

  func list(_ request: Request) throws {
    let listing = try UserListing(request.query)
    let items = port.broker.revocations.revocations(
      after: listing.after, limit: listing.wantedCount
    )
    .map { (user: $0.user, members: ["time": JSON($0.time.seconds)] as JSON.Object) }
    replies.send(listing.reply(of: items, memory: replies.memory), to: request)
  }

  func revoke(_ request: Request) throws { try setRevocation(to: port.loop.date, for: request) }

  func lift(_ request: Request) throws { try setRevocation(to: nil, for: request) }

  private func setRevocation(to time: Timestamp?, for request: Request) throws {
    guard let user = UserID(request.nameText) else {
      throw Problem(.invalidName, #"Give the user's "sub", percent-encoded: /revocations/SUB."#)
    }
    port.registrar.setRevocation(of: user, to: time) { [port] result in
      // Each loop takes its mail in order, so one that has answered has ended the user's streams.
      port.loop.ask(port.broker.ports) { _ in
      } then: { _ in
        request.attempt {
          _ = try result.get()
          request.respond(Response(.noContent))
        }
      }
    }
  }
}
