import Access
import Bodies
import Broker
import Core
import HTTP
import JSON
import Log
import Operators
import Simulation
import Subjects
import Users

/// An error that a handler can throw. The lower layers know nothing of HTTP, so this file gives each
/// of their errors a status and a message.
protocol ProblemConvertible: Error {
  var problem: Problem { get }
}

extension Problem: ProblemConvertible {
  var problem: Problem { self }
}

extension AccessError: ProblemConvertible {
  var problem: Problem {
    kind == .noKeys ? Problem(.unavailable, "\(message) Try again shortly.") : .badToken(message)
  }
}

extension ClientLimit: ProblemConvertible {
  var problem: Problem {
    let excess =
      switch self {
      case .rate: "is making too many requests. Slow down"
      case .streams: "has too many subscriptions and uploads open. Close some"
      case .subjects: "has created too many subjects. Use those that exist"
      }
    return Problem(.limit, "This client \(excess), or raise --client-\(rawValue).")
  }
}

extension Refusal: ProblemConvertible {
  var problem: Problem {
    switch self {
    case .notFound:
      Problem(.notFound, "There is no such subject. Publishing, subscribing or PUT creates it.")
    case .completed:
      Problem(
        .completed,
        "The subject takes no values after its completion, and a future completes with its first value. "
          + "GET the subject to see which applies. DELETE it to use the name afresh."
      )
    case .full:
      Problem(
        .full,
        "The subject is full of values that a subscriber has yet to take, so nothing was published. "
          + "Try again, or allow longer with wait=.")
    case .heldBack(let reader):
      Problem(
        .full,
        "The \(reader.asReader.noun) has yet to finish with earlier values of this subject, and the room for such "
          + "values is used up, so nothing was published. Try again, or see GET \(reader.asReader.path)."
      )
    case .conditionFailed:
      .preconditionFailed
    case .needsSignature:
      .needsSignature("No token stands in for a signature.")
    case .shuttingDown:
      .shuttingDown
    case .neverFits(let retention):
      Problem(
        .tooLarge,
        "The subject blocks at \(retention.values) values or \(retention.bytes.byteSizeDescription), "
          + "so this could never fit. Send less at a time, or raise its retain.")
    case .keyReused:
      Problem(
        .keyReused, "This Idempotency-Key was used with another body. Use a new key for new values."
      )
    case .overMessage(let limit):
      Problem(
        .tooLarge,
        "In a cluster, a batch must fit in one NATS message, which leaves it \(limit) bytes. "
          + "Send less at a time, or raise max_payload in NATS.")
    case .outdated:
      Problem(.unavailable, "Another node changed the same definitions meanwhile. Try again.")
    case .tooManySubjects:
      Problem(
        .limit, "There are too many subjects for another. Delete some, or raise --max-subjects.")
    case .tooManyKeys:
      Problem(
        .limit,
        "Too many idempotency keys are in use. Try again later, or raise --max-keys or --max-memory."
      )
    case .unavailable(let error):
      Problem(
        .unavailable,
        "Storage failed: \(error.message). Try again, with an Idempotency-Key if you publish.")
    }
  }
}

extension BrokerError: ProblemConvertible {
  var problem: Problem {
    switch self {
    case .subject(let refusal):
      refusal.problem
    case .unknownPipeline(let name):
      Problem(.notFound, "There is no pipeline \(name). Define it with PUT /pipelines/\(name).")
    case .invalidDefinition(let error):
      error.problem
    case .inUse(let user):
      Problem(.inUse, "The \(user.asReader.noun) reads this one. Delete or redefine that first.")
    case .unknownGroup(let name):
      Problem(.notFound, "There is no group \(name). Define it with PUT /groups/\(name).")
    case .groupHasState(let name, let pointer):
      Problem(
        .hasState,
        "The progress of the group \(name) would mean nothing with another source or key. Delete it first, or use another name.",
        members: ["pointer": .string(pointer)])
    case .groupPushes(let name):
      Problem(.inUse, "The group \(name) pushes its values, so it has no other workers.")
    case .tooManyGroups:
      Problem(.limit, "There are too many groups for another. Delete some, or raise --max-groups.")
    case .notConnectable:
      Problem(
        .notConnectable,
        "Only a pipeline with \"share\": {\"connect\": \"manual\"} is connected by hand.")
    case .notRestartable:
      Problem(
        .notConnectable,
        "Only a pipeline with \"share\": {\"connect\": \"always\"} can be restarted.")
    case .hasState(let conflict, let run):
      Problem(
        .hasState, conflict.explanation(inRunOf: run),
        members: ["pointer": .string(conflict.pointer), "pipeline": .string(run.description)])
    case .notShared:
      Problem(
        .notFound,
        "This pipeline is cold, so it keeps no values. Subscribe to its /events, or share it.")
    case .isOperator:
      Problem(
        .badRequest,
        "This definition has no \"source\", so it is an operator. Subscribe to a pipeline that has "
          + "{\"pipeline\": NAME} among its operators.")
    case .invalidParameter(let message):
      Problem(.invalidParameter, message)
    case .missingClaim(let claim):
      Problem(
        .forbidden,
        "This pipeline needs a token that has the claim \(claim.quoted), and not as null.")
    case .noLogForOptions:
      Problem(
        .invalidParameter,
        "buffer, overflow and from need a log, and this stream has state of its own. "
          + "In a pipeline, set them on its subject source instead.")
    case .noPresence:
      Problem(.notFound, #"This subject has no presence. Give it the setting "presence": true."#)
    case .tooManyPipelines:
      Problem(
        .limit, "There are too many pipelines for another. Delete some, or raise --max-pipelines.")
    case .tooManyRuns:
      Problem(
        .limit,
        "Too many pipelines are running. Try again later, or raise --max-runs or --max-memory.")
    case .tooManyStreams:
      Problem(
        .limit,
        "That is too many streams for one connection. Use a pattern, or raise --max-streams.")
    }
  }
}

extension BodyError: ProblemConvertible {
  var problem: Problem {
    let code: Problem.Code =
      switch kind {
      case .invalidJSON: .invalidJSON
      case .badRequest: .badRequest
      case .tooLarge: .tooLarge
      case .wrongType: .wrongType
      case .unsupportedMediaType, .unsupportedCoding: .unsupportedMediaType
      }
    var problem = Problem(code, message)
    if kind == .unsupportedCoding {
      problem.headers.add("Accept-Encoding", BodyEncoding.knownCodings)
    }
    problem.members["path"] = path.map(JSON.string)
    problem.members["index"] = index.map { JSON($0) }
    problem.members["line"] = line.map { JSON($0) }
    problem.members["column"] = column.map { JSON($0) }
    return problem
  }
}

extension DefinitionError: ProblemConvertible {
  var problem: Problem {
    Problem(.invalidDefinition, message, members: ["pointer": .string(pointer)])
  }
}

extension SimulationError: ProblemConvertible {
  var problem: Problem {
    switch self {
    case .invalid(let error): error.problem
    case .tooLarge(let limit):
      Problem(.tooLarge, "The simulation went past \(limit). Make \"until\" or the script shorter.")
    case .tooMuchHistory(let limit):
      Problem(
        .tooLarge,
        "That history is over the \(limit) that a simulation plays. Give a later \"from\".")
    }
  }
}

extension Name {
  /// For the name of a durable reader, which is a pipeline or a group.
  fileprivate var asReader: (noun: String, path: String) {
    group.map { ("group \($0)", "/groups/\($0)") } ?? ("pipeline \(self)", "/pipelines/\(self)")
  }
}
