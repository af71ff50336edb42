import Core
package import JSON
import Reactor

/// `weir apply`: has the server load a file's definitions, and prints what that changes.
package struct DefinitionSender {
  private let connection: Connection

  package init(to server: ServerOptions) throws { connection = try Connection(to: server) }

  /// - Parameter path: Where the definitions are from, for messages.
  package func apply(_ definitions: JSON, from path: String, isDryRun: Bool) throws {
    let request = Request(
      path: "/definitions", query: [("dryRun", String(isDryRun))], body: definitions.encoded)
    let reply: Reply
    do {
      // Loading the same definitions twice changes nothing more, so it is safe to repeat.
      reply = try Backoff(on: connection, timeout: .minutes(1)).retrying {
        try connection.send(request)
      }
    } catch let refusal as Refusal {
      let place = refusal.pointer.flatMap { $0.isEmpty ? nil : ", at \($0)" } ?? ""
      throw CommandError("\(path)\(place): \(refusal) Nothing was changed.")
    }
    guard let items = reply.json?["items"]?.array else { throw Refusal(reply) }

    let changes = items.filter { $0["action"] != "keep" }
    for change in changes { Console.print(Self.line(for: change)) }
    let verb = isDryRun ? "would change" : "changed"
    Console.print("\(changes.count) \(verb), \(items.count - changes.count) unchanged")
  }

  private static func line(for change: JSON) -> String {
    let words = ["action", "kind", "name"].compactMap { change[$0]?.string }.joined(separator: " ")
    guard let members = change["members"]?.array else { return words }
    return "\(words): \(members.compactMap(\.string).joined(separator: ", "))"
  }
}
