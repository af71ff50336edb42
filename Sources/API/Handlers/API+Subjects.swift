import Broker
import Core
import HTTP
import JSON
import Log
import Operators
import Subjects

extension API {
  /// A pattern in place of the name defines the defaults of the subjects that match it.
  func defineSubject(_ request: Request) throws {
    let pattern = try request.pattern()
    request.readDocument(limit: limits.definition, limits: limits) { [self] document in
      port.registrar.define(subject: pattern, as: JSON(minified: document)) { [self] result in
        request.attempt {
          let existed = try result.get()
          request.respond(try description(of: pattern), status: existed ? .ok : .created)
        }
      }
    }
  }

  func describeSubject(_ request: Request) throws {
    request.respond(try description(of: request.pattern()))
  }

  func deleteSubject(_ request: Request) throws {
    let pattern = try request.pattern()
    if let name = pattern.name {
      return submit(Change(to: name, ending: .deleted), for: request) { Response(.noContent) }
    }
    guard port.subjects.defaults(for: pattern) != nil else { throw Self.noDefaults }
    port.registrar.deleteDefaults(of: pattern) { result in
      request.attempt {
        try result.get() ? request.respond(Response(.noContent)) : request.refuse(Self.noDefaults)
      }
    }
  }

  private static var noDefaults: Problem {
    Problem(.notFound, "This pattern has no defaults. List subjects with /subjects?match=PATTERN.")
  }

  private func description(of pattern: NamePattern) throws -> JSON {
    if let name = pattern.name {
      guard let status = port.subjects.status(of: name) else { throw Refusal.notFound }
      return status.json
    }
    guard let defaults = port.subjects.defaults(for: pattern) else { throw Self.noDefaults }
    return .object(defaults.members(named: pattern.description))
  }
}
