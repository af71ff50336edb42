import Broker
import Core
import HTTP
import JSON
import Subjects
import Users

/// Lists the users who are present at a subject.
final class PresenceController {
  private let port: BrokerPort
  private let replies: ReplySender

  init(port: BrokerPort, replies: ReplySender) {
    self.port = port
    self.replies = replies
  }

  func list(_ request: Request) throws {
    let name = try request.name()
    guard port.subjects.directory.hasPresence(name) else { throw BrokerError.noPresence }
    let listing = try UserListing(request.query)
    let page = port.broker.presence.page(of: name, after: listing.after, limit: listing.wantedCount)
    let reply = listing.reply(
      of: page.users.map { ($0, [:]) }, counts: ["total": page.total, "anonymous": page.anonymous],
      memory: replies.memory)
    replies.send(reply, to: request)
  }
}
