import Broker
package import Core
import JSON
package import Operators
import Signals
import Streams

/// What a simulation is to do: the body of `POST /simulate`, or a case of a test file.
package struct Scenario {
  struct Step {
    enum Action {
      case publish(Assignment)
      case request(Demand)
      case cancel
      /// Without a name, it is the pipeline under test.
      case setConnected(Bool, pipeline: Name?, at: DefinitionNode)
    }

    let time: Interval
    let action: Action
  }

  /// A definition, or the name of one.
  let pipeline: DefinitionNode
  let parameters: DefinitionNode?
  let claims: JSON.Object
  let subjects: [(key: String, node: DefinitionNode)]
  let pipelines: [(key: String, node: DefinitionNode)]
  private(set) var script: [Step] = []
  let demand: Demand
  let subscribeAt: Interval
  /// Set if the server's retained values are to take the place of a script.
  let historyStart: ReadOptions.Start?
  /// Those values, once they have been read.
  private(set) var recording: Recording?
  private let writtenEnd: Interval?
  private(set) var replies: [String: [ScriptedOutbound.Reply]] = [:]
  let seed: Int
  let isTraced: Bool

  /// A test case's own members are let through, so that one can be posted as it is.
  package init(_ root: DefinitionNode, limits: Limits) throws(DefinitionError) {
    try root.checkMembers(among: [
      "pipeline", "params", "claims", "subjects", "pipelines", "script", "demand", "subscribeAt",
      "until", "history",
      "http", "seed", "trace", "name", "expect", "expectSubjects",
    ])
    pipeline = try root.required("pipeline")
    parameters = root["params"]
    claims = JSON.Object(try root["claims"]?.members().map { ($0.key, $0.node.json) } ?? [])
    subjects = try root["subjects"]?.members() ?? []
    pipelines = try root["pipelines"]?.members() ?? []
    demand = try root["demand"]?.demand() ?? .unlimited
    subscribeAt = try root["subscribeAt"]?.milliseconds() ?? .zero
    writtenEnd = try root["until"]?.milliseconds()
    historyStart = try root["history"].map(Self.historyStart)
    if historyStart != nil, let script = root["script"] {
      throw script.error(#"Give "script" or "history", and not both."#)
    }
    seed = try root["seed"]?.wholeNumber(atLeast: .min) ?? 0
    isTraced = try root["trace"]?.bool() ?? false
    for node in try root["script"]?.elements() ?? [] {
      let step = try Self.step(node, limits: limits)
      guard step.time >= script.last?.time ?? .zero else {
        throw node.error(
          "This step is earlier than the one before it. Put the script in time order.")
      }
      script.append(step)
    }
    for (url, list) in try root["http"]?.members() ?? [] {
      for node in try list.elements() { replies[url, default: []].append(try Self.reply(node)) }
    }
  }

  /// Whether it cannot be played before `play(_:)` has given it the server's values.
  package var needsRecording: Bool { historyStart != nil && recording == nil }

  /// When the simulation stops. History is played up to the present.
  var until: Interval {
    writtenEnd ?? recording.map { $0.end - $0.start } ?? .minutes(1)
  }

  /// Makes a script of recorded values. The first is published at 0, and the others as long after it
  /// as they were.
  package mutating func play(_ recording: Recording) {
    self.recording = recording
    let start = recording.start
    for value in recording.sortedValues {
      let assignment = Assignment(.value(value.bytes, hops: 0), to: value.subject)
      let time = max(value.time - start, script.last?.time ?? .zero)
      script.append(Step(time: time, action: .publish(assignment)))
    }
  }

  private static func historyStart(_ node: DefinitionNode) throws(DefinitionError)
    -> ReadOptions.Start
  {
    try node.checkMembers(among: ["from"])
    guard let from = node["from"] else { return .start }
    guard let start = from.json.string.flatMap(ReadOptions.Start.init) else {
      throw from.expected("a string: \(ReadOptions.Start.syntax)")
    }
    return start
  }

  private static func step(_ node: DefinitionNode, limits: Limits) throws(DefinitionError) -> Step {
    let isPublish = node["subject"] != nil
    let verbs =
      isPublish ? ["value", "finish", "fail"] : ["request", "cancel", "connect", "disconnect"]
    if !isPublish, ["value", "finish", "fail"].contains(where: { node[$0] != nil }) {
      _ = try node.required("subject")
    }
    try node.checkMembers(among: ["at", "subject"] + verbs)
    let time = try node.required("at").milliseconds()
    let given = verbs.compactMap { verb in node[verb].map { (verb, $0) } }
    guard given.count == 1, let (verb, argument) = given.first else {
      throw node.error("A step needs exactly one of \(verbs.joined(separator: ", ")).")
    }
    if verb == "finish" || verb == "cancel", argument.json != true {
      throw argument.expected("true")
    }
    if verb == "connect" || verb == "disconnect" {
      let name = argument.json.string.flatMap(Name.init)
      guard name != nil || argument.json == true else {
        throw argument.expected("a pipeline's name, or true for the pipeline under test")
      }
      return Step(
        time: time, action: .setConnected(verb == "connect", pipeline: name, at: argument))
    }
    guard let subject = node["subject"] else {
      return Step(time: time, action: verb == "cancel" ? .cancel : .request(try argument.demand()))
    }
    guard let name = Name(try subject.string()) else {
      throw subject.expected("a subject's name: \(Name.syntax)")
    }
    guard argument.json.measured(maxBytes: limits.value, maxDepth: limits.jsonDepth) != nil else {
      throw argument.error("A value may be at most \(limits.value.byteSizeDescription).")
    }
    let content: Assignment.Content =
      switch verb {
      case "value": .value(argument.json.encoded, hops: 0)
      case "finish": .completion(.finished)
      default: .completion(.failure(StreamError(normalizing: argument.json)))
      }
    return Step(time: time, action: .publish(Assignment(content, to: name)))
  }

  private static func reply(_ node: DefinitionNode) throws(DefinitionError)
    -> ScriptedOutbound.Reply
  {
    try node.checkMembers(
      among: node["fail"] == nil ? ["after", "status", "body", "fail"] : ["after", "fail"])
    let delay = try node["after"]?.milliseconds() ?? .zero
    if let failure = node["fail"] {
      return .init(after: delay, failure: StreamError(normalizing: failure.json))
    }
    let body = node["body"]?.json ?? ""
    return .init(
      after: delay, status: try node["status"]?.wholeNumber(atLeast: 100) ?? 200,
      body: body.string.map { Array($0.utf8) } ?? body.encoded)
  }
}

extension DefinitionNode {
  /// About a century, which leaves the clock room for any timer that is set meanwhile.
  private static let maxMilliseconds = 3e12

  fileprivate func milliseconds() throws(DefinitionError) -> Interval {
    guard let count = json.double, (0...Self.maxMilliseconds).contains(count) else {
      throw expected("a number of milliseconds, from 0 to a century's")
    }
    return Interval(nanoseconds: Int((count * 1000).rounded()) * 1000)
  }

  fileprivate func demand() throws(DefinitionError) -> Demand {
    guard let demand = Demand(json: json) else {
      throw expected("a whole number, 0 or more, or \"unlimited\"")
    }
    return demand
  }
}
