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
      let condition = try request.condition(given: port.subjects.digest(of: pattern))
      port.registrar.define(subject: pattern, as: JSON(minified: document), if: condition) {
        [self] result in
        request.attempt {
          let existed = try result.get()
          try describe(pattern, to: request, status: existed ? .ok : .created)
        }
      }
    }
  }

  func describeSubject(_ request: Request) throws {
    try describe(request.pattern(), to: request)
  }

  func deleteSubject(_ request: Request) throws {
    let pattern = try request.pattern()
    let condition = try request.condition(given: port.subjects.digest(of: pattern))
    if let name = pattern.name {
      var deletion = Change(to: name, ending: .deleted)
      deletion.extras.condition = condition
      return submit(deletion, for: request) { Response(.noContent) }
    }
    guard port.subjects.defaults(for: pattern) != nil else { throw Self.noDefaults }
    port.registrar.deleteDefaults(of: pattern, if: condition) { result in
      request.attempt {
        try result.get() ? request.respond(Response(.noContent)) : request.refuse(Self.noDefaults)
      }
    }
  }

  private static var noDefaults: Problem {
    Problem(.notFound, "This pattern has no defaults. List subjects with /subjects?match=PATTERN.")
  }

  private func describe(_ pattern: NamePattern, to request: Request, status: Status = .ok) throws {
    let description: (json: JSON, settings: SubjectSettings)
    if let name = pattern.name {
      guard let subject = port.subjects.status(of: name) else { throw Refusal.notFound }
      description = (subject.json, subject.settings)
    } else {
      guard let defaults = port.subjects.defaults(for: pattern) else { throw Self.noDefaults }
      description = (.object(defaults.members(named: pattern.description)), defaults)
    }
    request.respond(
      description.json, status: status,
      headers: Headers(taggingDefinition: description.settings.digest))
  }
}
