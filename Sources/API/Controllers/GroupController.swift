import Broker
import Core
import HTTP
import JSON
import Log

/// Lists, defines, describes and deletes groups.
final class GroupController {
  private let port: BrokerPort
  private let bodies: BodyReceiver
  private let replies: ReplySender

  init(port: BrokerPort, bodies: BodyReceiver, replies: ReplySender) {
    self.port = port
    self.bodies = bodies
    self.replies = replies
  }

  private var groups: GroupRegistry { port.broker.groups }

  func list(_ request: Request) throws {
    let listing = try Listing<Name>(request.query)
    let source = ListSource(
      matching: listing.pattern, count: groups.count,
      contains: { groups.definition(of: $0) != nil }, names: groups.names)
    listing.findPage(in: source, for: request, on: port.loop) { [self] page in
      port.groups.statuses(of: page.keys) { [self] statuses in
        let reply = page.reply(of: page.keys, memory: replies.memory) { [groups] name in
          groups.definition(of: name).map { .object(Self.members(of: name, $0, statuses[name])) }
        }
        replies.send(reply, to: request)
      }
    }
  }

  func define(_ request: Request) throws {
    let name = try request.name()
    bodies.readDocument(request, limit: port.broker.limits.definition) { [self] document in
      let condition = try condition(of: request, on: name)
      port.registrar.define(group: name, as: JSON(minified: document), if: condition) {
        [self] result in
        request.attempt {
          try respond(describing: name, to: request, status: result.get() ? .ok : .created)
        }
      }
    }
  }

  func describe(_ request: Request) throws { try respond(describing: request.name(), to: request) }

  func delete(_ request: Request) throws {
    let name = try request.name()
    port.registrar.deleteGroup(name, if: try condition(of: request, on: name)) { result in
      request.attempt {
        _ = try result.get()
        request.respond(Response(.noContent))
      }
    }
  }

  func seek(_ request: Request) throws {
    let name = try request.name()
    guard let start = try request.query.start() else {
      throw Problem(.invalidParameter, "Say where to, with from=: \(ReadOptions.Start.syntax).")
    }
    port.groups.send(.seek(start), to: name) { [self] reply in
      request.attempt {
        try reply.requireSuccess(ofGroup: name)
        try respond(describing: name, to: request)
      }
    }
  }

  private func condition(of request: Request, on name: Name) throws -> DefinitionCondition? {
    try Preconditions(of: request.head).check(against: groups.definition(of: name)?.digest)
  }

  /// With `detail=true`, it also gives some of the workers, and the latest failed attempt.
  private func respond(describing name: Name, to request: Request, status code: Status = .ok) throws
  {
    let isDetailed = try request.query.flag("detail")
    port.groups.statuses(of: [name]) { [self] statuses in
      guard let definition = groups.definition(of: name) else {
        return request.refuse(BrokerError.unknownGroup(name))
      }
      var members = Self.members(of: name, definition, statuses[name])
      if isDetailed {
        members["someWorkers"] = .array(statuses[name]?.someWorkers.map(\.json) ?? [])
        members["lastFailure"] = statuses[name]?.lastFailure?.json ?? .null
      }
      replies.send(
        to: request, status: code, headers: Preconditions.headers(tagging: definition.digest)
      ) { .object(members) }
    }
  }

  private static func members(of name: Name, _ definition: GroupDefinition, _ status: GroupStatus?)
    -> JSON.Object
  {
    let counts: [(String, KeyPath<GroupStatus, Int>)] = [
      ("waiting", \.waiting), ("pending", \.pending), ("acked", \.acked), ("dead", \.dead),
      ("workers", \.workers),
    ]
    return JSON.Object(
      [("name", .string(name.description))] + definition.members.map { ($0.key, $0.value) }
        + counts.map { key, path in (key, status.map { JSON($0[keyPath: path]) } ?? .null) })
  }
}

extension GroupStatus.Worker {
  fileprivate var json: JSON {
    [
      "id": .string(String(id & 0x3fff_ffff, radix: 36)), "out": JSON(out),
      "prefetch": prefetch.map { JSON($0) } ?? .null,
    ]
  }
}
