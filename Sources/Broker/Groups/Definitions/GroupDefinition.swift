package import Core
import JQ
package import JSON
package import Operators

/// The settings of a group, as a `PUT` defines them.
package struct GroupDefinition: Sendable {
  /// What a group reads.
  package enum Source: Equatable, Sendable {
    case subjects(NamePattern)
    /// The log of an `always` pipeline.
    case pipeline(Name)
  }

  /// The wait before a value that has failed is tried again.
  struct Backoff: Sendable {
    /// The most that is added at random, as a share of the wait.
    private static let jitter = 0.2

    var delay = Interval.seconds(1)
    var factor = 3.0
    var maxDelay = Interval.hours(1)

    /// `random` is from 0 to 1. `requested` is what the receiver has asked for.
    func wait(afterAttempt attempt: Int, atLeast requested: Interval, random: Double) -> Interval {
      let longest = Double(maxDelay.nanoseconds)
      var wait = Double(delay.nanoseconds)
      for _ in 1..<min(max(1, attempt), 1000) where wait < longest { wait *= factor }
      wait = min(max(wait, Double(requested.nanoseconds)), longest) * (1 + Self.jitter * random)
      return Interval(nanoseconds: Int(exactly: wait.rounded()) ?? .max)
    }
  }

  /// Each commit looks at every value that is pending.
  private static let largestMaxPending = 100_000

  package let source: Source
  var from = ReadOptions.Start.start
  package private(set) var ackWithin = Interval.seconds(30)
  /// `nil` if there is no limit.
  private(set) var attempts: Int?
  private(set) var backoff = Backoff()
  private(set) var key: (text: String, program: Program)?
  private(set) var maxPending = 10_000
  private(set) var push: PushTarget?

  package init(_ root: DefinitionNode) throws(DefinitionError) {
    try root.checkMembers(among: [
      "subject", "pipeline", "from", "ackWithin", "attempts", "backoff", "key", "maxPending",
      "push",
    ])
    source = try Self.source(in: root)
    if let node = root["from"] {
      guard let start = node.json.string.flatMap(ReadOptions.Start.init) else {
        throw node.expected("a string: \(ReadOptions.Start.syntax)")
      }
      from = start
    }
    ackWithin = try root["ackWithin"]?.duration(atLeast: .milliseconds(1)) ?? ackWithin
    if let node = root["push"], !node.json.isNull { push = try PushTarget(node) }
    try root.refuseSecrets(except: push?.secrets ?? [])
    attempts = push == nil ? 10 : 80
    if let node = root["attempts"] { attempts = try Self.attempts(node) }
    if let node = root["backoff"] { backoff = try Backoff(node) }
    if let node = root["key"], !node.json.isNull { key = try Self.key(node) }
    if let node = root["maxPending"] {
      maxPending = try node.wholeNumber(atLeast: 1)
      guard maxPending <= Self.largestMaxPending else {
        throw node.expected("at most \(Self.largestMaxPending)")
      }
    }
  }

  package var pipeline: Name? { if case .pipeline(let name) = source { name } else { nil } }

  package var pushes: Bool { push != nil }

  /// Every setting, as a definition that gives the same again.
  package var members: JSON.Object {
    var members = JSON.Object()
    switch source {
    case .subjects(let pattern): members["subject"] = .string(pattern.description)
    case .pipeline(let name): members["pipeline"] = .string(name.description)
    }
    members["from"] = .string(from.description)
    members["ackWithin"] = .string(ackWithin.description)
    members["attempts"] = attempts.map { JSON($0) } ?? "unlimited"
    members["backoff"] = [
      "delay": .string(backoff.delay.description), "factor": JSON(backoff.factor),
      "maxDelay": .string(backoff.maxDelay.description),
    ]
    members["key"] = key.map { .string($0.text) }
    members["maxPending"] = JSON(maxPending)
    members["push"] = push?.json
    return members
  }

  /// The member in which it differs from another so that progress under that one would mean nothing.
  func memberThatConflicts(with old: Self) -> String? {
    guard source == old.source else { return pipeline == nil ? "subject" : "pipeline" }
    return key.map { Program.canonicalText(of: $0.text, constants: [:]) }
      == old.key.map { Program.canonicalText(of: $0.text, constants: [:]) } ? nil : "key"
  }

  private static func source(in root: DefinitionNode) throws(DefinitionError) -> Source {
    switch (root["subject"], root["pipeline"]) {
    case (let node?, nil):
      guard let pattern = node.json.string.flatMap(NamePattern.init) else {
        throw node.expected("a subject's name or a pattern: \(NamePattern.syntax)")
      }
      return .subjects(pattern)
    case (nil, let node?):
      guard let name = node.json.string.flatMap(Name.init) else {
        throw node.expected("a pipeline's name: \(Name.syntax)")
      }
      return .pipeline(name)
    default: throw root.error(#"Give exactly one of "subject" and "pipeline"."#)
    }
  }

  private static func attempts(_ node: DefinitionNode) throws(DefinitionError) -> Int? {
    if node.json == "unlimited" { return nil }
    guard let count = node.json.int, count >= 1 else {
      throw node.expected(#"a whole number of at least 1, or "unlimited""#)
    }
    return count
  }

  private static func key(_ node: DefinitionNode) throws(DefinitionError) -> (String, Program) {
    let text = try node.string()
    do {
      return (text, try Program(text, variables: []))
    } catch {
      throw node.error(
        "At line \(error.line), column \(error.column) of the expression: \(error.message)")
    }
  }
}

extension GroupDefinition.Backoff {
  fileprivate init(_ node: DefinitionNode) throws(DefinitionError) {
    self.init()
    try node.checkMembers(among: ["delay", "factor", "maxDelay"])
    delay = try node["delay"]?.duration() ?? delay
    maxDelay = try node["maxDelay"]?.duration() ?? maxDelay
    guard let member = node["factor"] else { return }
    guard let number = member.json.double, number >= 1, number.isFinite else {
      throw member.expected("a number of at least 1")
    }
    factor = number
  }
}
