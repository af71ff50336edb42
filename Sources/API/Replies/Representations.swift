import Broker
import Core
import EventWire
import JSON
import Log
import Signals
import Streams
import Subjects

// How subjects, pipelines and subscriptions appear in the API's replies.

extension JSON {
  /// The text of an id or a key, or null.
  init(textOf key: (some LosslessStringConvertible)?) {
    self = key.map { .string($0.description) } ?? .null
  }

  init(orNull count: Int?) { self = count.map { JSON($0) } ?? .null }

  /// This object, with further members.
  func adding(_ more: Object) -> JSON {
    var members = object ?? [:]
    for (key, value) in more { members[key] = value }
    return .object(members)
  }
}

extension Subscription.Status {
  var json: JSON {
    [
      "id": .string(id.description), "demand": demand.json, "delivered": JSON(delivered),
      "missed": JSON(missed),
    ]
  }
}

extension Subscription.Detail {
  var briefJSON: JSON { status.json.adding(["sub": JSON(textOf: user)]) }

  var json: JSON {
    briefJSON.adding([
      "kind": .string(kind.rawValue), "name": JSON(textOf: name), "lag": JSON(orNull: lag),
    ])
  }
}

extension SubjectStatus {
  func json(lag: Int) -> JSON {
    json.adding(["lag": JSON(lag), "missed": JSON(missed), "blocked": JSON(blocked)])
  }

  var json: JSON {
    var members = settings.members(named: name.description)
    members["verify"] = verification.map(JSON.init(minified:))
    members["published"] = JSON(published)
    members["retained"] = JSON(retained)
    members["subscribers"] = JSON(subscribers)
    members["lastId"] = JSON(textOf: last)
    members["completion"] = ending.map { .object(Completion($0).members) } ?? .null
    return .object(members)
  }
}

extension PipelineStatus {
  func json(flow: PipelineStats) -> JSON {
    json.adding([
      "emitted": JSON(orNull: flow.emitted), "delivered": JSON(flow.delivered),
      "missed": JSON(flow.missed), "lag": JSON(orNull: flow.lag),
    ])
  }

  var json: JSON {
    [
      "name": .string(name.description), "definition": definition, "subscribers": JSON(subscribers),
      "status": .string(activity.rawValue), "runs": JSON(runs), "skipped": JSON(skipped),
      "lastError": lastError?.json ?? .null,
    ]
  }
}

extension RunStatus {
  var members: JSON.Object {
    let longestCall = calls?.longest.map { JSON(Double($0.milliseconds) / 1000) }
    return [
      "lag": JSON(lag), "calls": JSON(orNull: calls?.count), "longestCall": longestCall ?? .null,
    ]
  }
}

extension GroupStatus.Failure {
  var json: JSON { ["attempt": JSON(attempt), "error": error.json] }
}
