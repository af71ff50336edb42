import Core
import JSON
import Operators
import Signals
import Streams
import TestSupport
import Testing

/// A pipeline, a script and the events to expect, in the format of a test file.
struct Case: CustomTestStringConvertible {
  let json: JSON

  var testDescription: String { json["name"]?.string ?? json.description }

  static func load(_ name: String) throws -> [Case] {
    try load(name, in: "Tests/OperatorsTests/Cases")
  }

  static func load(_ name: String, in folder: String) throws -> [Case] {
    try json(Fixture.text(at: "\(folder)/\(name).json")).array?.map(Case.init) ?? []
  }

  private static func json(_ text: String) throws -> JSON { try JSON(text: text) }

  /// Runs the script, cancels, and returns the events.
  func play(budget: Int = Run.standardBudget, savesPerRestore: Int? = nil, edits: [JSON] = [])
    throws -> [JSON]
  {
    let environment = FakeEnvironment()
    let start = json["subscribeAt"]?.int ?? 0
    let script = json["script"]?.array ?? []
    let early = script.prefix { $0["at"]?.int ?? 0 < start }
    for step in early { try perform(step, in: environment, for: nil) }
    environment.advance(toMillisecond: start)
    let subscriber = try Subscriber(
      to: json["pipeline"] ?? .null, in: environment, demand: json["demand"]?.int ?? .max,
      params: json["params"]?.object ?? [:], claims: json["claims"]?.object ?? [:], budget: budget,
      library: library(), savesPerRestore: savesPerRestore, edits: edits)
    for step in script.dropFirst(early.count) {
      try perform(step, in: environment, for: subscriber)
    }
    environment.advance(toMillisecond: json["until"]?.int ?? 60_000)
    subscriber.cancel()
    return subscriber.events
  }

  func check(budget: Int = Run.standardBudget, savesPerRestore: Int? = nil) throws {
    let events = try play(budget: budget, savesPerRestore: savesPerRestore)
    let expected = try #require(json["expect"]?.array)
    #expect(
      events.elementsEqual(expected, by: Self.matches),
      "Expected \(JSON.array(expected)), but got \(JSON.array(events))")
  }

  func library() throws -> Library {
    var pipelines: [Name: Pipeline] = [:]
    for (name, definition) in json["pipelines"]?.object ?? [:] {
      pipelines[try #require(Name(name))] = try Pipeline(
        definition, limits: Limits(), library: Library(pipelines))
    }
    return Library(pipelines)
  }

  /// An expected error need give only some of the members.
  private static func matches(_ event: JSON, _ expected: JSON) -> Bool {
    expected.object?.allSatisfy { key, value in
      guard key == "fail" || key == "warning" else { return event[key] == value }
      guard let error = event[key], let members = value.object else { return false }
      return members.allSatisfy { error[$0.key] == $0.value }
    } ?? false
  }

  private func perform(
    _ step: JSON, in environment: FakeEnvironment, for subscriber: Subscriber?
  ) throws {
    environment.advance(toMillisecond: try #require(step["at"]?.int))
    guard let subject = step["subject"]?.string.flatMap(Name.init) else {
      if step["cancel"] == true { subscriber?.cancel() }
      subscriber?.request(step["request"]?.int ?? 0)
      return
    }
    if let value = step["value"] {
      environment.publish(value.encoded, to: subject)
    } else {
      let failure = step["fail"].map(StreamError.init(normalizing:))
      environment.complete(subject, with: failure.map(Completion.failure) ?? .finished)
    }
  }
}

extension FakeEnvironment {
  func advance(toMillisecond time: Int) {
    clock.advance(to: Instant(nanoseconds: 0) + .milliseconds(time), running: [loop])
  }
}
