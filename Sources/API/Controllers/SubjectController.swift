import Broker
import Core
import HTTP
import JSON
import Log
import Operators
import Subjects

/// Lists, defines, describes and deletes subjects.
///
/// A pattern in place of a name stands for the default settings of the subjects that match it.
final class SubjectController {
  private let port: BrokerPort
  private let limits: Limits
  private let bodies: BodyReceiver
  private let replies: ReplySender
  private let submitter: ChangeSubmitter

  init(port: BrokerPort, bodies: BodyReceiver, replies: ReplySender, submitter: ChangeSubmitter) {
    self.port = port
    self.bodies = bodies
    self.replies = replies
    self.submitter = submitter
    limits = port.broker.limits
  }

  /// With `detail=true`, each subject's lag is included, for which every loop has to be asked.
  func list(_ request: Request) throws {
    let listing = try Listing<Name>(request.query)
    let directory = port.subjects.directory
    let source = ListSource(
      matching: listing.pattern, count: directory.count, contains: directory.has,
      names: directory.names(after:limit:))
    listing.findPage(in: source, for: request, on: port.loop) { [self] page in
      guard listing.isDetailed else {
        let reply = page.reply(of: page.keys, memory: replies.memory) {
          directory.status(of: $0)?.json
        }
        return replies.send(reply, to: request)
      }
      port.statistics.lags(ofSubjects: Set(page.keys)) { [self] lags in
        let reply = page.reply(of: page.keys, memory: replies.memory) {
          directory.status(of: $0)?.json(lag: lags[$0] ?? 0)
        }
        replies.send(reply, to: request)
      }
    }
  }

  func define(_ request: Request) throws {
    let pattern = try request.pattern()
    bodies.readDocument(request, limit: limits.definition) { [self] document in
      let condition = try condition(of: request, on: pattern)
      port.registrar.define(subject: pattern, as: JSON(minified: document), if: condition) {
        [self] result in
        request.attempt {
          let existed = try result.get()
          try respond(describing: pattern, to: request, status: existed ? .ok : .created)
        }
      }
    }
  }

  func describe(_ request: Request) throws {
    try respond(describing: request.pattern(), to: request)
  }

  func delete(_ request: Request) throws {
    let pattern = try request.pattern()
    let condition = try condition(of: request, on: pattern)
    if let name = pattern.name {
      var deletion = Change(to: name, ending: .deleted)
      deletion.extras.condition = condition
      return submitter.submit(deletion, for: request) { request.respond(Response(.noContent)) }
    }
    guard port.subjects.directory.defaults(for: pattern) != nil else { throw Problem.noDefaults }
    port.registrar.deleteDefaults(of: pattern, if: condition) { result in
      request.attempt {
        guard try result.get() else { throw Problem.noDefaults }
        request.respond(Response(.noContent))
      }
    }
  }

  private func condition(
    of request: Request, on pattern: NamePattern
  ) throws -> DefinitionCondition? {
    try Preconditions(of: request.head).check(against: port.subjects.directory.digest(of: pattern))
  }

  private func respond(
    describing pattern: NamePattern, to request: Request, status: Status = .ok
  ) throws {
    let description: (json: () -> JSON, settings: SubjectSettings)
    if let name = pattern.name {
      guard let subject = port.subjects.directory.status(of: name) else { throw Refusal.notFound }
      description = ({ subject.json }, subject.settings)
    } else {
      guard let defaults = port.subjects.directory.defaults(for: pattern) else {
        throw Problem.noDefaults
      }
      description = ({ .object(defaults.members(named: pattern.description)) }, defaults)
    }
    let headers = Preconditions.headers(tagging: description.settings.digest)
    replies.send(to: request, status: status, headers: headers, description.json)
  }
}

extension Problem {
  fileprivate static var noDefaults: Self {
    Problem(.notFound, "This pattern has no defaults. List subjects with /subjects?match=PATTERN.")
  }
}
