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
      let settings = try SubjectSettings(DefinitionNode(JSON(minified: document)), limits: limits)
      guard let name = pattern.name else {
        let existed = try port.subjects.setDefaults(settings, for: pattern)
        let response = Response(
          existed ? .ok : .created, json: try description(of: pattern).encoded)
        return respondWhenStored(to: request, with: response)
      }
      port.subjects.define(name, as: settings) { [self] result in
        request.attempt {
          let isNew = try result.get()
          request.respond(try description(of: pattern), status: isNew ? .created : .ok)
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
    let existed = try port.subjects.setDefaults(nil, for: pattern)
    guard existed else { throw Self.noDefaults }
    respondWhenStored(to: request, with: Response(.noContent))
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
